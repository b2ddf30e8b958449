package workflow

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnchors(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"routine wherever it is used", inJob("steps:\n- uses: &a a/b@v1\n- uses: *a"), inJob("steps:\n- uses: &a a/b@v2\n- uses: *a"), routine},
		{"a commit", inJob("steps:\n- uses: &a a/b@" + oldCommit + " # v1\n- uses: *a"), inJob("steps:\n- uses: &a a/b@" + newCommit + " # v2\n- uses: *a"), routine},
		{"a mapping", inJob("env: &a\n  VERSION: 1.2\nsteps: [env: *a]"), inJob("env: &a\n  VERSION: 1.3\nsteps: [env: *a]"), routine},
		{"a name that is run", inJob("steps:\n- name: &a x\n  run: *a"), inJob("steps:\n- name: &a y\n  run: *a"), "line 4 changes `jobs.j.steps[0].name`"},
		{"a version that is a ref", inJob("env: {VERSION: &a 1.2}\nwith: {ref: *a}"), inJob("env: {VERSION: &a 1.3}\nwith: {ref: *a}"), "line 3 changes `jobs.j.with.ref`"},
		{"a step that is an input", inJob("steps: [&a {name: x}, with: *a]"), inJob("steps: [&a {name: y}, with: *a]"), "line 3 changes `jobs.j.steps[1].with.name`"},
		{"a list that is excluded", inJob("strategy: {matrix: {a: &a [1.2], exclude: *a}}"), inJob("strategy: {matrix: {a: &a [1.2, 1.3], exclude: *a}}"), "line 3 adds `jobs.j.strategy.matrix.exclude[1]`"},
		{"a new name takes over an anchor", inJob("if: &a x\nsteps:\n- run: *a"), inJob("if: &a x\nsteps:\n- name: &a y\n  run: *a"), "line 5 defines the anchor `a` a second time"},
		{"a new alias", inJob("a: &a x\nb: x"), inJob("a: &a x\nb: *a"), "line 3 changes an anchor or alias at `jobs.j.b`"},
		{"a loop", inJob("a: b"), inJob("a: &a [*a]"), "line 3 has an alias inside its own anchor"},
		{"an alias for a key", inJob("a: &a b\nb: c"), inJob("a: &a b\n*a : c"), "line 4 has a key that is more than a word"},
		{"a name that others read on", inJob("a: &a \":b c\""), inJob("a: &a:b c"), "line 3 has no space after the anchor `a`"},
		{"an alias that others read on", inJob("a: &a b\nc: [*a]"), inJob("a: &a b\nc: [*a: d]"), "line 4 has no space after the alias `a`"},
	})
}

func TestWhatParsersMayReadDifferently(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"a repeated key", step("run: a"), step("run: a\nrun: a"), "line 5 repeats the key `run`"},
		{"a repeat in quotes", step("run: a"), step("run: a\n\"r\\x75n\": b"), "line 5 repeats the key `run`"},
		{"a repeat in capitals", step("run: a"), step("name: a\nNAME: b\nrun: a"), "line 5 repeats the key `NAME`"},
		{"a merge key", step("run: a"), step("<<: {run: a}"), "line 4 has a merge key"},
		{"a list for a key", step("run: a"), step("[run]: a"), "line 4 has a key that is more than a word"},
		{"a tag", step("run: a"), step("run: !!str a"), "line 4 has a YAML tag"},
		{"a bare tag", step("run: a"), step("run: ! a"), "line 4 has a YAML tag"},
		{"a bare tag after wide letters", step("run: a"), step("{name: éé🙂, run: ! a}"), "line 4 has a YAML tag"},
		{"a tag after an anchor", step("run: a"), step("run: &a ! a"), "line 4 has a YAML tag"},
		{"a tag before an anchor", step("run: a"), step("run: ! &a a"), "line 4 has a YAML tag"},
		{"a tag below an anchor", step("run: a"), step("run: &a\n  # b\n  ! a"), "the anchor on line 4 is followed by a YAML tag"},
		{"a question mark", step("run: a"), step("{?run: a}"), "line 4 has a `?` or `:` in brackets that parsers read differently"},
		{"a colon", step("run: a"), step("{run:, a}"), "line 4 has a `?` or `:` in brackets that parsers read differently"},
		{"a comment after a quote", step("run: a"), step("run: \"a\"#b"), "line 4 has no space before a `#`"},
		{"a comment after a bar", step("run: a"), step("run: |-#b\n  a"), "line 4 has no space before a `#`"},
		{"a tab", step("run: a"), step("run:\ta"), "line 4 has a tab where YAML wants spaces"},
		{"a stated indentation", step("run: a"), step("run: |2-\n  a"), "line 4 gives a text's indentation as a number"},
		{"an escaped quote", step("run: a"), step("name: \"\\'\"\nrun: a"), "line 4 escapes a `'`"},
		{"text that runs backwards", step("run: a"), step("run: a # \u202eb"), "line 4 has a character that changes the direction of text"},
		{"a fault that is mended", step("run: a\nrun: a"), step("run: a"), "before the change, line 5 repeats the key `run`"},
		{"a second document", "jobs: {}", "jobs: {}\n---\non: push", "line 2 starts a second document"},
		{"an empty second document", "jobs: {}", "jobs: {}\n---\n", "line 2 starts a second document"},
		{"a directive", "jobs: {}", "%YAML 1.1\n---\njobs: {}", "line 1 is a YAML directive"},
		{"no YAML", "jobs: {}", "jobs: {}\na: @", "it is not valid YAML (`line 2: found character that cannot start any token`)"},
	})
}

func TestLimits(t *testing.T) {
	const base = "jobs: {}\n"
	bomb := base + "a0: &a0 lol\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for want, after := range map[string]string{
		"line 2 is nested more than 32 levels deep":                                      base + "a: " + strings.Repeat("[", 33) + strings.Repeat("]", 33),
		"it has more than 1000 aliases":                                                  base + "a: &a b\nc: [" + strings.Repeat("*a, ", 1001) + "]",
		"the aliases up to line 20 make it too large to check":                           bomb,
		"it has more than 200000 colons, commas, dashes and brackets, too many to check": base + "a: [" + strings.Repeat("b,", maxMarks) + "]",
		"its comments, names or spaces grow by more than 64 KiB":                         base + strings.Repeat("#\n", maxGrowth),
	} {
		if got := verdictOf(ciPath, base, after).Not; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// BenchmarkLargeWorkflows judges files near the limits, of the shapes that could take more than linear time.
func BenchmarkLargeWorkflows(b *testing.B) {
	for name, content := range map[string]string{
		"steps":    inJob("steps:" + strings.Repeat("\n- name: a\n  run: |\n    echo 'one line of a script' >> out\n- uses: a/b@v1 # c", 15_000)),
		"one line": inJob("steps: [" + strings.Repeat("{name: é, uses: 'a/b@v1'}, ", 35_000) + "]"),
		"comments": inJob("steps:" + strings.Repeat("\n# a\n\n- a:\n    b: c\n   # d\n\n # e", 30_000)),
		"blanks":   inJob("a: b" + strings.Repeat("\n# c\n", 100_000) + "\nd: e"),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				if got := verdictOf(ciPath, content, "# new\n"+content).Not; got != routine {
					b.Fatal(got)
				}
			}
		})
	}
}
