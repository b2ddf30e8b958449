package review

import (
	"slices"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/reading"
)

func modified(path gate.Path, class gate.Class) gate.File {
	return gate.File{Path: path, Op: gate.Modified, Class: class, Rows: []gate.Row{{OldMode: "100644", NewMode: "100644"}}}
}

// withFindings has four workflows that are not routine, and then two scratch files with findings.
func withFindings() (c gate.Change) {
	for _, name := range []gate.Path{"a", "b", "c", "d"} {
		f := modified(".github/workflows/"+name, gate.Protected)
		f.NotRoutine = "line 2 changes `run`"
		c.Files = append(c.Files, f)
	}
	for _, path := range []gate.Path{"work/package.json", "work/`** /package.json"} {
		f := modified(path, gate.Scratch)
		f.Findings = []gate.Finding{{Guard: gate.GuardInstallScripts, Path: path, Line: 14, Text: "adds a `postinstall` script"}}
		c.Files = append(c.Files, f)
	}
	return c
}

func TestFindingsAndNotesAreReadFromTheCard(t *testing.T) {
	c := withFindings()
	record := gate.Record{State: gate.Waiting, Change: c, Reasons: gate.Reasons(gate.DefaultPolicy(), c), Gate: &gate.Gate{}}
	card := record.Card(gate.View{Patch: map[gate.Path]string{"work/package.json": "  - a line of the patch\n"}})
	want := []string{"work/package.json:14 adds a `postinstall` script", "work/`** /package.json:14 adds a `postinstall` script", "4 files are protected"}
	for _, f := range c.Files[:4] {
		want = append(want, "`"+string(f.Path)+"` is not routine, as line 2 changes `run`")
	}
	if got := Reasons(card); !slices.Equal(got, want) {
		t.Errorf("the reasons are %q", got)
	}
	var out strings.Builder
	showCard(cli.NewTerminal(strings.NewReader(""), &out, &out), card)
	if text := out.String(); !strings.Contains(text, "\n- "+want[0]+"\n") || strings.Contains(text, "<details") {
		t.Errorf("the card is shown as:\n%s", text)
	}
}

func TestTheDiffBeginsWithAFindingAndLeavesRoutineToTheCard(t *testing.T) {
	d := pull.Diff{Patch: git.Patch{Change: withFindings(), Files: map[gate.Path]string{}}, HasPins: true}
	for _, f := range d.Change.Files {
		d.Files[f.Path] = "diff --git\n"
	}
	var out strings.Builder
	term := cli.NewTerminal(strings.NewReader(""), &out, &out)
	showOpening(term, pull.Verdict{Pull: gate.Pull{Head: "f00d"}}, d)
	showPlan(term, reading.Make(d.Change, d.Files, reading.Options{}))
	const want = `
The diff, from git at f00d
Go by the card for the weight and for what is routine: only the bot looks up the tags of pinned actions.

work/package.json:14 adds a ` + "`postinstall`" + ` script
Merged but not counted (scratch):
work/package.json  [guard install-scripts]
diff --git
`
	if text := out.String(); !strings.HasPrefix(text, want) || strings.Contains(text, "not routine") {
		t.Errorf("got %s", text)
	}
}
