package git

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"humangate/config"
	"humangate/gate"
)

func wantSame[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func wantError(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got error %v, want %v", got, want)
	}
}

func wantFiles(t testing.TB, c gate.Change, want ...string) {
	t.Helper()
	var got []string
	for _, f := range c.Files {
		line := fmt.Sprintf("%s %s %s", f.Class, f.Op, string(f.Path))
		if f.From != "" {
			line += " from " + string(f.From)
		}
		got = append(got, line)
	}
	wantSame(t, got, want)
}

const poem = "one\ntwo\nthree\nfour\nfive\nsix\n"

func TestABranchBehindItsTargetCountsOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{"a": plain("1"), "b": plain("1")})
	head := o.commit("topic", revisions{"a": plain("2")}, base)
	before := o.judge(head)
	o.commit("main", revisions{"b": {}, "c": plain("3")}, base)

	after := o.judge(head)
	wantFiles(t, after.Change, "ordinary modified a")
	wantSame(t, after.Bases, []string{base})
	wantSame(t, after.Hash, before.Hash)
}

func TestCrissCrossBasesGiveTheUnion(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	root := o.commit("main", revisions{"both": plain("0\n")})
	left := o.commit("left", revisions{"left": plain("l\n"), "both": plain("1\n")}, root)
	right := o.commit("right", revisions{"right": plain("r\n"), "both": plain("2\n2\n")}, root)
	o.commit("main", revisions{"right": plain("r\n")}, left, right)
	j := o.judge(o.commit("topic", revisions{"left": plain("l\n"), "both": plain("3\n"), "new": plain("n\n")}, right, left))

	wantFiles(t, j.Change, "ordinary modified both", "ordinary added left", "ordinary added new", "ordinary added right")
	wantSame(t, j.Bases, distinct([]string{left, right}))
	p := o.patch(j, 1<<20)
	wantSame(t, p.Change.Files[0].Lines, &gate.Lines{Added: 1, Removed: 2})
	wantSame(t, strings.Count(p.Files["both"], "diff --git"), 2)
}

func TestEditingAPathThatTheTargetRemovedIsProtected(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{"work/ci": plain(poem), "gone": plain("x")})
	head := o.commit("topic", revisions{"work/ci": plain(poem + "seven\n"), "gone": {}}, base)
	wantFiles(t, o.judge(head).Change, "ordinary deleted gone", "scratch modified work/ci")

	o.commit("main", revisions{"work/ci": {}, "gone": {}, ".github/workflows/ci.yml": plain(poem)}, base)
	wantFiles(t, o.judge(head).Change, "ordinary deleted gone", "protected modified work/ci")
}

func TestUnrelatedHistoryHasNoMergeBase(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.commit("main", revisions{"a": plain("1")})
	_, err := o.tryJudge(o.commit("topic", revisions{"a": plain("2")}))
	wantError(t, err, ErrNoMergeBase)
}

var oddNames = []string{"new\nline", "bad\xff\xfe", "--output=x", "[a]*?", ":(top)x", `quo"te\`, "tab\tx", " space ", "é", "diff --git a"}

func TestOddNamesCountAndRenameLikeAnyOther(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base, change := revisions{".gitattributes": plain("*.gen linguist-generated\n")}, revisions{}
	for i, name := range oddNames {
		text := strings.Repeat(fmt.Sprintln("line of file", i), 9)
		base[name], change[name], change["to/"+name] = plain(text), revision{}, plain(text+"more\n")
		change[name+".gen"] = plain("x")
	}
	j := o.judge(o.propose(base, change))
	wantSame(t, j.Counts(), gate.Counts{Changed: 2 * len(oddNames), Counted: len(oddNames), Generated: len(oddNames)})
	for _, f := range j.Files {
		if f.Counted() && f.Path != "to/"+f.From {
			t.Errorf("%s is paired with %s", f.Path, f.From)
		}
	}
}

func TestTheRecipeInTheDocsGivesTheHash(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/change.md")
	noError(t, err)
	recipe := regexp.MustCompile("(?s)```sh\n(.*?)```").FindSubmatch(page)[1]
	for _, f := range []format{formatSHA1, formatSHA256} {
		o := newOriginOf(t, f)
		change := revisions{"old": {}, "new": plain(poem), "a/b": plain("1"), "a.b": plain("2"), "a0": plain("3"), "kind": {}, "kind/x": plain("4"),
			"work/x": plain("5"), "INDEX.md": plain("6"), "a/INDEX.md": plain("7"), "kb/log.md": plain("8"), "x.gen": plain("9"),
			"work/CODEOWNERS": plain("10"), ".github/actions/INDEX.md": plain("11"), "b/INDEX.md/c": plain("12")}
		for _, name := range oddNames {
			change[name] = plain(name)
		}
		head := o.propose(revisions{"old": plain(poem), "kind": plain("file"), ".gitattributes": plain("*.gen linguist-generated")}, change)

		cmd := exec.Command("bash", "-euo", "pipefail", "-c", string(recipe))
		cmd.Dir, cmd.Env = o.dir, append(isolatedEnv(o.dir), "target=main", "head="+head)
		out, err := cmd.Output()
		noError(t, err)
		j := o.judge(head)
		wantSame(t, j.Hash+"  -\n", string(out))
		wantSame(t, len(o.patch(j, 1<<20).Files), len(j.Files))
	}
}

func TestExactRenamesNeedNoBlobs(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.judge(o.propose(
		revisions{"a/x": plain("same"), "a/y": plain("same"), "a/z": plain("target")},
		revisions{"a": {}, "b/y": {"100755", "same"}, "c/x": plain("same"), "link": {"120000", "target"}}))
	wantFiles(t, j.Change, "ordinary deleted a/z", "ordinary renamed b/y from a/y", "ordinary renamed c/x from a/x", "ordinary added link")
	if id := j.Files[0].Rows[0].OldID; o.asked(id)+o.asked(j.Files[1].Rows[0].NewID) > 0 {
		t.Error("a blob was fetched")
	}
}

func TestRenamesWithEditsArePairedAsGitWould(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base, change := revisions{}, revisions{}
	for i := range 300 {
		// Files come in threes that are alike, so that only their names tell them apart.
		text := strings.Repeat(fmt.Sprintln("a line of group", i/3), 9)
		from, to := fmt.Sprintf("old/%d/f%d", i/3, i%3), fmt.Sprintf("new/%d/%d/f%d", 2-i%3, i/3, i%3)
		base[from], change[from], change[to] = plain(text), revision{}, plain(text+"more\n")
	}
	change["new/unlike"], change["old/unlike"], base["old/unlike"] = plain("other words\n"), revision{}, plain(poem)
	head := o.propose(base, change)

	var got []string
	for _, f := range o.judge(head).Files {
		if f.Op == gate.Renamed {
			got = append(got, string(f.From+"\t"+f.Path))
		}
	}
	want := o.git("", "diff-tree", "-r", "-M", "--name-status", "--diff-filter=R", "main", head)
	wantSame(t, len(got), 300)
	wantSame(t, got, strings.Split(regexp.MustCompile(`(?m)^R\d+\t`).ReplaceAllString(want, ""), "\n"))
}

func TestAttributesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	j := o.judge(o.propose(
		revisions{".gitattributes": plain("\ufeff*.gen linguist-generated\r\n"), "link/.gitattributes": {"120000", "* linguist-generated"}},
		revisions{"a.gen": plain("1"), "A.GEN": plain("2"), "link/a": plain("3")}))
	wantFiles(t, j.Change, "ordinary added A.GEN", "generated added a.gen", "ordinary added link/a")
}

func TestAnInvalidPolicyIsAProblemAndNotAnError(t *testing.T) {
	t.Parallel()
	const name = string(gate.PolicyPath)
	o := newOrigin(t)
	base := o.commit("main", revisions{name: plain("threshold: 3\n")})
	for problem, change := range map[string]revisions{
		"nonsense":  {name: plain("nonsense: 1\n")},
		"symlink":   {name: {"120000", "threshold: 3"}},
		"folder":    {name: {}, name + "/x": plain("")},
		"submodule": {name: {modeSubmodule, strings.Repeat("1", 40)}},
		"shorten":   {name: plain(strings.Repeat("#", config.MaxPolicyBytes+1))},
	} {
		head := o.commit("topic", change, base)
		j := o.judge(head)
		file, err := j.repo.Policy(t.Context(), head)
		noError(t, err)
		if !file.Found || !strings.Contains(file.Problem, problem) || file.Policy.Threshold != 10 || j.BreaksPolicy != file.Problem {
			t.Errorf("%s: the file has problem %q, and the change %q", problem, file.Problem, j.BreaksPolicy)
		}
	}
	j := o.judge(o.commit("topic", revisions{name: {}}, base))
	wantSame(t, j.BreaksPolicy, "")
	wantSame(t, j.policy.Threshold, 3)

	if _, err := j.repo.Policy(t.Context(), strings.Repeat("1", 40)); err == nil {
		t.Error("a commit that is not there has no policy, without an error")
	}
}

func TestContains(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	root := o.commit("main", nil)
	tip, side := o.commit("main", nil, root), o.commit("side", nil, root)
	repo := o.judge(side).repo
	for commit, want := range map[string]bool{root: true, tip: true, side: false, o.commit("unfetched", nil, tip): false} {
		got, err := repo.Contains(t.Context(), tip, commit)
		noError(t, err)
		wantSame(t, got, want)
	}
	if _, err := repo.Contains(t.Context(), tip, "--help"); err == nil {
		t.Error("an option passed for a commit")
	}
}
