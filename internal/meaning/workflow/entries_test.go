package workflow

import (
	"strings"
	"testing"

	"humangate/gate"
)

func TestCodeOwners(t *testing.T) {
	checkEdits(t, ".github/CODEOWNERS", []edit{
		{"comments and blank lines", "# top\n* @a\n# b", "# top\n\n  # c\n* @a\n\n", routine},
		{"a comment after the owners", "# top\n* @a # b", "# top\n* @a #c @d", routine},
		{"spacing", "# top\n* @a @b", "# top\n*\t\t@a  @b  ", routine},
		{"a comment after a regular expression", "# top\n.*\\\\.go @a", "# top\n.*\\\\.go @a # b", routine},
		{"another owner", "# top\n* @a", "# top\n* @b", "line 2 has `* @b` in place of `* @a`"},
		{"letter case", "# top\n/a @a", "# top\n/A @a", "line 2 has `/A @a` in place of `/a @a`"},
		{"a new line", "# top\n", "# top\n/a", "line 2 adds `/a`"},
		{"a line commented out", "# top\n* @a", "# top\n# * @a", "it removes `* @a`, which was on line 2"},
		{"an owner commented out", "# top\n* @a @b", "# top\n* @a # @b", "line 2 has `* @a` in place of `* @a @b`"},
		{"order", "# top\n* @a\n/b @b", "# top\n/b @b\n* @a", "line 2 has `/b @b` in place of `* @a`"},
		{"an escaped mark", "# top\na\\#b @a", "# top\na\\#b @b", "line 2 has `a\\#b @b` in place of `a\\#b @a`"},
		{"an escaped first mark", "# top\n\\#a @a", "# top\n\\#a @b", "line 2 has `\\#a @b` in place of `\\#a @a`"},
		{"a mark inside a word", "# top\na#b @a", "# top\na#b @b", "line 2 has `a#b @b` in place of `a#b @a`"},
		{"a mark that sticks to an owner", "# top\n* @a", "# top\n* @a#b", "line 2 has `* @a#b` in place of `* @a`"},
		{"an escaped space", "# top\na\\ #b @a", "# top\na\\ #b @b", "line 2 has `a\\ #b @b` in place of `a\\ #b @a`"},
		{"spaces after a backslash", "# top\na\\  @a", "# top\na\\ @a", "line 2 has `a\\ @a` in place of `a\\  @a`"},
		{"indentation", "# top\n* @a", "# top\n * @a", "line 2 has ` * @a` in place of `* @a`"},
	})
}

func TestGitAttributes(t *testing.T) {
	checkEdits(t, "a/.gitattributes", []edit{
		{"comments and spacing", "# top\n* binary\n# a", "# top\n  # b\n\n*\tbinary ", routine},
		{"line ends", "# top\n", "# top\n* text=auto eol=lf\n*.bat -text !eol", routine},
		{"languages", "# top\n*.a linguist-language=C++", "# top\ndocs/** linguist-documentation -linguist-detectable", routine},
		{"a quoted pattern", "# top\n", "# top\n\"a b\" text", routine},
		{"moved past another line", "# top\n* text\n*.a binary", "# top\n*.a binary\n* text", routine},
		{"linguist-generated", "# top\n", "# top\n* linguist-generated", "line 2 adds `* linguist-generated`"},
		{"linguist-vendored", "# top\n", "# top\n* linguist-vendored", "line 2 adds `* linguist-vendored`"},
		{"text -diff", "# top\n", "# top\n* text -diff", "line 2 adds `* text -diff`"},
		{"text filter=a", "# top\n", "# top\n* text filter=a", "line 2 adds `* text filter=a`"},
		{"binary", "# top\n", "# top\n* binary", "line 2 adds `* binary`"},
		{"export-ignore", "# top\n", "# top\n* export-ignore", "line 2 adds `* export-ignore`"},
		{"working-tree-encoding=UTF-16", "# top\n", "# top\n* working-tree-encoding=UTF-16", "line 2 adds `* working-tree-encoding=UTF-16`"},
		{"texts", "# top\n", "# top\n* texts", "line 2 adds `* texts`"},
		{"TEXT", "# top\n", "# top\n* TEXT", "line 2 adds `* TEXT`"},
		{"text # linguist-generated", "# top\n", "# top\n* text # linguist-generated", "line 2 adds `* text # linguist-generated`"},
		{"a pattern called text", "# top\n", "# top\ntext merge=ours", "line 2 adds `text merge=ours`"},
		{"a macro", "# top\n", "# top\n[attr]a text", "line 2 adds `[attr]a text`"},
		{"a quoted macro", "# top\n", "# top\n\"[attr]binary\" text", "line 2 adds `\"[attr]binary\" text`"},
		{"an escaped macro", "# top\n", "# top\n\"\\133attr]binary\" text", "line 2 adds `\"\\133attr]binary\" text`"},
		{"an open quote", "# top\n", "# top\n\"a text", "line 2 adds `\"a text`"},
		{"a quote that ends early", "# top\n", "# top\n\"*\"-diff text", "line 2 adds `\"*\"-diff text`"},
		{"an escaped mark", "# top\n", "# top\n\\#* -diff", "line 2 adds `\\#* -diff`"},
		{"text is a macro", "# top\n[attr]text -diff", "# top\n[attr]text -diff\n* text", "line 3 adds `* text`"},
		{"text among others", "# top\n* text -diff", "# top\n* -diff", "line 2 has `* -diff` in place of `* text -diff`"},
		{"spaces in a pattern", "# top\n\"a b\" -diff", "# top\n\"a  b\" -diff", "line 2 has `\"a  b\" -diff` in place of `\"a b\" -diff`"},
		{"order", "# top\n* -diff\n*.a diff", "# top\n*.a diff\n* -diff", "line 2 has `*.a diff` in place of `* -diff`"},
		{"a line commented out", "# top\n* -diff", "# top\n# * -diff", "it removes `* -diff`, which was on line 2"},
	})
}

func TestALongLineOfAttributesIsRefused(t *testing.T) {
	got := verdictOf(".gitattributes", "* -diff\n", "* -diff"+strings.Repeat(" ", 2048)+"\n").Not
	if want := "line 1 is longer than 2000 bytes, and git may not read it whole"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAByteOrderMarkCountsOnlyWhereItCanJoinAPattern(t *testing.T) {
	const moved = " gains or loses a byte order mark, which can be read as a part of its pattern"
	for _, c := range []struct {
		path               gate.Path
		before, after, not string
	}{
		{ciPath, "jobs: {}", "\ufeffjobs: {}", routine},
		{"CODEOWNERS", "# a\n* @a", "\ufeff# a\n* @a", routine},
		{"CODEOWNERS", "\ufeff* @a", "\ufeff* @a\n# b", routine},
		{"CODEOWNERS", "* @a", "\ufeff* @a", "line 1" + moved},
		{".gitattributes", "* text", "\ufeff* text=auto", routine},
		{".gitattributes", "\ufeff* -diff", "\ufeff# a\n* -diff", "line 2" + moved},
		{".gitattributes", "", "\ufeff\"* -diff a=\" text", "line 1 adds `\"* -diff a=\" text`"},
		{".gitattributes", "", "\ufeff#* -diff", "line 1 adds `#* -diff`"},
	} {
		if got := verdictOf(c.path, c.before, c.after).Not; got != c.not {
			t.Errorf("%s, %q to %q: got %q, want %q", c.path, c.before, c.after, got, c.not)
		}
	}
}
