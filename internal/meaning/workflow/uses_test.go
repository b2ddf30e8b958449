package workflow

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"humangate/internal/meaning/rule"
)

const (
	oldCommit = "1111111111aaaaaaaaaa1111111111aaaaaaaaaa"
	newCommit = "2222222222bbbbbbbbbb2222222222bbbbbbbbbb"
)

func TestUses(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"a higher tag", step("uses: a/b@v1"), step("uses: a/b@v2"), routine},
		{"numbers, not letters", step("uses: a/b@v1.9"), step("uses: a/b@v1.10"), routine},
		{"a closer tag", step("uses: a/b@v1"), step("uses: a/b@v1.0.1"), routine},
		{"a higher and wider tag", step("uses: a/b@v1.2.3"), step("uses: a/b@v2"), routine},
		{"with a path", step("uses: a/b/c/d@1.0"), step("uses: \"a/b/c/d@1.1\""), routine},
		{"on a named site", step("uses: https://example.org/a/b@v1"), step("uses: https://example.org/a/b@v2"), routine},
		{"bare numbers", step("uses: a/b@1"), step("uses: a/b@2"), routine},
		{"a lower tag", step("uses: a/b@v4"), step("uses: a/b@v3"), "line 4 lowers `a/b` from `v4` to `v3`"},
		{"a lower patch", step("uses: a/b@v1.10.2"), step("uses: a/b@v1.10.1"), "line 4 lowers `a/b` from `v1.10.2` to `v1.10.1`"},
		{"a wider tag", step("uses: a/b@v2.3.1"), step("uses: a/b@v2"), routine},
		{"another owner", step("uses: a/b@v1"), step("uses: c/b@v2"), "line 4 replaces `a/b` with `c/b`"},
		{"another case", step("uses: a/b@v1"), step("uses: A/b@v1"), "line 4 replaces `a/b` with `A/b`"},
		{"another path", step("uses: a/b/c@v1"), step("uses: a/b/d@v1"), "line 4 replaces `a/b/c` with `a/b/d`"},
		{"another site", step("uses: a/b@v1"), step("uses: https://example.org/a/b@v1"), "line 4 replaces `a/b` with `https://example.org/a/b`"},
		{"to a branch", step("uses: a/b@v1"), step("uses: a/b@main"), "line 4 moves `a/b` from `v1` to `main`, and not from one version to another"},
		{"from a branch", step("uses: a/b@main"), step("uses: a/b@" + newCommit + " # v1"), "line 4 moves `a/b` from `main` to a commit, and not from one version to another"},
		{"a prerelease", step("uses: a/b@v1"), step("uses: a/b@v2-rc1"), "line 4 moves `a/b` from `v1` to `v2-rc1`, and not from one version to another"},
		{"a short commit id", step("uses: a/b@v1"), step("uses: a/b@1234567 # v2"), "line 4 moves `a/b` from `v1` to `1234567`, and not from one version to another"},
		{"digits that could be a commit", step("uses: a/b@v1"), step("uses: a/b@12"), "line 4 moves `a/b` to `12`, which could be the start of a commit id"},
		{"four digits", step("uses: a/b@1"), step("uses: a/b@1234"), "line 4 moves `a/b` to `1234`, which could be the start of a commit id"},
		{"an image", step("uses: docker://a/b@1.0"), step("uses: docker://a/b@1.1"), "line 4 changes `jobs.j.steps[0].uses`"},
		{"a local action", step("uses: ./a/b@v1"), step("uses: ./a/b@v2"), "line 4 changes `jobs.j.steps[0].uses`"},
		{"a path that climbs", step("uses: a/b/../c@v1"), step("uses: a/b/../c@v2"), "line 4 changes `jobs.j.steps[0].uses`"},
		{"two refs", step("uses: a/b@v1"), step("uses: a/b@x@v2"), "line 4 changes `jobs.j.steps[0].uses`"},
		{"a line end after the tag", step("uses: a/b@v1"), step("uses: \"a/b@v2\\n\""), "line 4 changes `jobs.j.steps[0].uses`"},
		{"a commit for a tag", step("uses: a/b@" + oldCommit + " # v1"), step("uses: a/b@v2"), "line 4 replaces a commit id with a tag"},
		{"a lower commit", step("uses: a/b@" + oldCommit + " # v2"), step("uses: a/b@" + newCommit + " # v1"), "line 4 lowers `a/b` from `v2` to `v1`"},
		{"a lower commit than the tag", step("uses: a/b@v2 # v1"), step("uses: a/b@" + newCommit + " # v1"), "line 4 lowers `a/b` from `v2` to `v1`"},
		{"no comment", step("uses: a/b@v1"), step("uses: a/b@" + newCommit), "line 4 pins `a/b` to a commit without a comment that gives its version, such as `# v1.2.3`"},
		{"a comment below", step("uses: a/b@v1"), step("uses: a/b@" + newCommit + "\n# v2"), "line 4 pins `a/b` to a commit without a comment that gives its version, such as `# v1.2.3`"},
		{"a version later in the comment", step("uses: a/b@v1"), step("uses: a/b@" + newCommit + " # not v2"), "line 4 pins `a/b` to a commit without a comment that gives its version, such as `# v1.2.3`"},
		{"a comment on a block", step("uses: a/b@v1"), step("uses: >- # v2\n  a/b@" + newCommit), "line 4 pins `a/b` to a commit without a comment that gives its version, such as `# v1.2.3`"},
		{"a comment that goes on", step("uses: a/b@v1"), step("uses: a/b@" + newCommit + " # v2-evil"), "line 4 pins `a/b` to a commit without a comment that gives its version, such as `# v1.2.3`"},
		{"no old comment", step("uses: a/b@" + oldCommit), step("uses: a/b@" + newCommit + " # v2"), "line 4 moves `a/b` from a commit whose version no comment gave"},
		{"a commit on a named site", step("uses: https://example.org/a/b@v1"), step("uses: https://example.org/a/b@" + newCommit + " # v2"), "line 4 pins `https://example.org/a/b`, whose tags can't be looked up"},
		{"a reusable workflow", inJob("uses: a/b/.github/workflows/c.yml@v1"), inJob("uses: a/b/.github/workflows/c.yml@v2"), routine},
	})
}

func TestEveryNewClaimAboutACommitMustBeConfirmed(t *testing.T) {
	claim := []rule.Pin{{Repo: "a/b", Tag: "v2.1", Commit: newCommit, Line: 4}}
	for _, c := range []struct {
		before, after string
		want          []rule.Pin
	}{
		{"v1", newCommit + " # v2.1", claim},
		{oldCommit + " # v1", newCommit + " #v2.1 and more words", claim},
		{oldCommit + " # v2.1", newCommit + "\t# v2.1", claim},
		{oldCommit + " # pin@v1", newCommit + " # pin@v2.1", claim},
		{oldCommit + " # tag=v1", newCommit + " # tag=v2.1", claim},
		{newCommit + " # v9", newCommit + " # v2.1", claim},
		{newCommit, newCommit + " # v2.1", claim},
		{newCommit + " # v2.1", newCommit + " # v2.1, pinned", nil},
		{newCommit + " # v2.1", newCommit + "   # v2.1", nil},
		{"v1", "v2 # v2.1", nil},
	} {
		got := verdictOf(ciPath, step("uses: a/b/c@"+c.before), step("uses: a/b/c@"+c.after))
		if diff := cmp.Diff(rule.Verdict{Pins: c.want}, got); diff != "" {
			t.Errorf("%s to %s: %s", c.before, c.after, diff)
		}
	}
}

func TestThePinOfAReusableWorkflowNamesItsPath(t *testing.T) {
	for _, name := range []string{"a/b/.github/workflows/c.yml", "a/b/.gitea/workflows/c.yml"} {
		got := verdictOf(ciPath, inJob("uses: "+name+"@v1"), inJob("uses: "+name+"@"+newCommit+" # v2"))
		if diff := cmp.Diff(rule.Verdict{Pins: []rule.Pin{{Repo: name, Tag: "v2", Commit: newCommit, Line: 3}}}, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
