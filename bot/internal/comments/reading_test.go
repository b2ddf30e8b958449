package comments

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/forge/git"
	"humangate/gate"
)

// diffs stands in for git: it gives whole files in the order of their paths, as long as they fit.
type diffs map[gate.Path]string

func (d diffs) Patch(_ context.Context, c gate.Change, limit int) (git.Patch, error) {
	patch := git.Patch{Files: map[gate.Path]string{}}
	for _, f := range c.Files {
		f.Lines = &gate.Lines{}
		patch.Change.Files = append(patch.Change.Files, f)
		if text := fmt.Sprintf("diff --git a/%s b/%[1]s\n@@ -1 +1 @@\n%s\n", f.Path, d[f.Path]); len(text) <= limit {
			patch.Files[f.Path], limit = text, limit-len(text)
		}
	}
	return patch, nil
}

// record is a gate for the files, after an earlier one if before has one. Those in "gen/" are generated.
func (d diffs) record(before gate.Record) gate.Record {
	var rows []gate.Row
	generated := map[gate.Path]bool{}
	for path := range d {
		rows = append(rows, gate.Row{OldMode: "100644", NewMode: "100644", OldID: "old", NewID: fmt.Sprint(len(d[path])), Path: path})
		generated[path] = strings.HasPrefix(string(path), "gen/")
	}
	facts := gate.Facts{DefaultBranch: "main", Pull: gate.Pull{Number: 1, Target: "main", Head: "head"}, Policy: gate.DefaultPolicy()}
	facts.Policy.Threshold = 1
	facts.Change = gate.Classify(facts.Policy, rows, generated, nil)
	return gate.Decide(before, facts, nil, time.Unix(1, 0)).Record
}

func (d diffs) card(t *testing.T, before gate.Record) string {
	t.Helper()
	c := Card{Record: d.record(before), Git: d}
	bottest.Must(t, c.addDiffs(t.Context()))
	body := c.Record.Card(c.View)
	if len(body) > gate.MaxCardBytes {
		t.Errorf("the card has %d bytes", len(body))
	}
	return body
}

func wantInOrder(t *testing.T, body string, parts ...string) {
	t.Helper()
	rest := body
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or comes too early:\n%.6000s", part, body)
		}
	}
}

func bumps(n int, to string) diffs {
	d := diffs{}
	for i := range n {
		d[gate.Path(fmt.Sprintf("apps/all/%04d/version", i))] = fmt.Sprintf(" app %d\n-use v1\n+use %s", i, to)
	}
	return d
}

func TestTheCardFollowsThePlan(t *testing.T) {
	d := bumps(3, "v2")
	d["docs/a.md"], d["docs/b.md"], d["gen/a.go"], d["src/z.go"], d["src/z_test.go"] = "+about a", "+about b", "+made", "+code", "+test"
	body := d.card(t, gate.Record{})
	wantInOrder(t, body, "src/z.go", "src/z_test.go", "apps/all/0000/version", "docs/a.md", "<summary>The patch</summary>",
		"+code", "+test", "## Fold 1: the same edit in 3 files", "+use v2", "+about a", "gen/a.go\n#  Generated: in the change but not counted.", "+made")
	if strings.Count(body, "+use v2") != 1 || strings.Contains(body, "more file") {
		t.Error(body)
	}
}

func TestThePatchSinceAnEarlierVersionIsFoldedToo(t *testing.T) {
	body := bumps(3, "v22").card(t, bumps(3, "v2").record(gate.Record{}))
	wantInOrder(t, body, "The patch since that version", "the same edit in 3 files", "<summary>The patch</summary>", "the same edit in 3 files")
}

func TestAFoldOfMoreFilesThanACardCanNameIsStillShown(t *testing.T) {
	d := bumps(400, "v2 "+strings.Repeat("x", 200))
	body := d.card(t, gate.Record{})
	wantInOrder(t, body, "the same edit in 400 files", "more files", "+use v2", "## 400 modified files with nothing but fold 1")
}

func TestAFileWhoseFoldDoesNotFitIsNumberedAsLeftOut(t *testing.T) {
	long := "\n same\n+" + strings.Repeat("x", gate.MaxCardBytes)
	body := diffs{"a": "+own a" + long, "b": "+own b" + long, "c": "+own c" + long, "d": "+own d"}.card(t, gate.Record{})
	wantInOrder(t, body, "+own d", "3 more files are in the diff")
	if regexp.MustCompile(`(?i)fold 1|own a`).MatchString(body) {
		t.Error(body)
	}
}

func TestLargeFilesLeaveRoomForSmallOnes(t *testing.T) {
	for name, large := range map[string]string{
		"bytes": "+" + strings.Repeat("x", plannedBytes-40),
		"lines": strings.Repeat("+x\n", plannedLines-3),
	} {
		t.Run(name, func(t *testing.T) {
			wantInOrder(t, diffs{"a": large, "b": "+small"}.card(t, gate.Record{}), "+small", "1 more file is in the diff")
		})
	}
}

func TestAPathStaysTextInAFold(t *testing.T) {
	name := gate.Path("a\n```\n@team \u202e")
	body := diffs{name: "+same ```", name + "2": "+same ```"}.card(t, gate.Record{})
	wantInOrder(t, body, "````diff", "the same edit in 2 files", "+same ```\n")
	if strings.Contains(body, "\n@team") || strings.Contains(body, "\u202e") {
		t.Error(body)
	}
}
