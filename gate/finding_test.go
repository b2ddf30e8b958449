package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

func finds(guard gate.Guard, line int, text string) gate.File {
	return gate.File{Findings: []gate.Finding{{Guard: guard, Line: line, Text: text}}}
}

var (
	postinstall = finds(gate.GuardInstallScripts, 14, "adds a `postinstall` script")
	newHost     = finds(gate.GuardDependencySources, 3, "fetches from a new host, `packages.example`")
)

func TestFindingsComeFirstAndStayOutOfTheStatus(t *testing.T) {
	p := story(t).withRule().openJudged(judged{"a/": newHost, "web/package.json": postinstall},
		append(pages("net", 8), edit("a/yarn.lock", "new"), edit("web/package.json", "new"), edit("CODEOWNERS", "new"))...)
	p.because(gate.CauseGuard, gate.CauseGuard, gate.CauseThreshold, gate.CauseProtected, gate.CauseRule)
	same(t, p.Record.Reasons[0].Detail, "`web/package.json:14` adds a `postinstall` script")
	same(t, p.Record.Status("").Description, "Waiting for approval: 1 file may run code on install or build")
}

func TestEveryGuardHasWordsOfItsOwn(t *testing.T) {
	r, seen := story(t), map[string]bool{}
	for _, guard := range append(gate.Guards(), gate.GuardGoVendor) {
		text := r.openJudged(judged{"": finds(guard, 0, "LIVE")}, add("LIVE")).Record.Reasons[0].Text
		if seen[text] || strings.Contains(text, "LIVE") || strings.Contains(text, string(guard)) {
			t.Errorf("%s says %q", guard, text)
		}
		seen[text] = true
	}
}

func TestTheCardWithFindingsAndWeights(t *testing.T) {
	r := story(t)
	r.policy.Generated = patterns("package-lock.json")
	p := r.openJudged(judged{
		"package.json": postinstall, "package-lock.json": newHost, "test/": {Light: true}, "go.sum": {Routine: gate.RoutineLockfiles},
		".github/workflows/ci.yml":      {Routine: gate.RoutineWorkflows},
		".github/workflows/release.yml": {NotRoutine: "line 21 changes `run`"},
	}, append(pages("test", 6), edit("package.json", "new"), edit("package-lock.json", "new"), edit("go.sum", "new"), add("src/new.go"),
		edit(".github/workflows/ci.yml", "new"), edit(".github/workflows/release.yml", "new"))...)
	golden(t, "waiting-findings", p.Record.Card(p.view()))
}

func TestNoNumberOfFindingsBurstsTheCardOrHidesAnotherReason(t *testing.T) {
	r := story(t)
	r.policy.Deletions = 1
	for _, text := range []string{"plain", "``` ** `", "\n```\n</details>", strings.Repeat("😀\x01", 100)} {
		text += " @LIVE [LIVE](https://live.example)"
		j, rows := judged{".github/": {NotRoutine: "it has " + gate.Code(text)}}, []gate.Row{remove("old")}
		for _, guard := range append(gate.Guards(), gate.GuardGoVendor) {
			j[string(guard)] = gate.File{Findings: slices.Repeat(finds(guard, 1, "has "+gate.Code(text)).Findings, 10)}
			rows = append(rows, pages(string(guard)+text, 12)...)
		}
		p := r.openJudged(j, edit(".github/workflows/"+text, "old")).approve(maintainer).push(append(rows, pages(".github/workflows/"+text, 60)...)...)
		card := p.Record.Card(p.view())
		staysText(t, card)
		for _, words := range []string{"**60 files are protected**", "**1 file is deleted (limit 1)**", "with findings</summary>", "/approve " + p.digest()} {
			contains(t, card, words)
		}
	}
	card := r.openJudged(judged{"vendor/": finds(gate.GuardGoVendor, 0, "is modified")}, pages("vendor", 500)...).Record.Card(gate.View{})
	contains(t, card, "**`vendor/p04.md`** is modified\n- **500 vendored files may have been edited by hand**: 495 more findings besides those above\n")
}

func TestAFindingInAnUncountedFileCanBeNarrowedAway(t *testing.T) {
	r, j := story(t), judged{"work/": postinstall}
	source, manifest := edit("src/a.go", "new"), edit("work/package.json", "new")
	p := r.openJudged(j, source, manifest).is(gate.Waiting)
	contains(t, p.Record.Card(gate.View{}), "only PATTERN")
	p.say(maintainer, "/approve DIGEST only src/ work/").refused("leave out `only`")
	p.say(maintainer, "/approve DIGEST only src/").is(gate.Narrowed)
	same(t, p.Record.MustGo()[0].Path, manifest.Path)
	same(t, p.push(source).Record.State.Green(), true)

	p = r.openJudged(j, source, manifest).say(maintainer, "/approve DIGEST only work/").is(gate.Narrowed)
	same(t, p.Events[0].Why, "only `work/package.json`")
	p.push(manifest).is(gate.Approved)

	p = r.openJudged(j, manifest).is(gate.Waiting)
	same(t, strings.Contains(p.Record.Card(gate.View{}), "only PATTERN"), false)
	p.say(maintainer, "/approve DIGEST only work/").refused("leave out `only`")
}

func TestTheAuditBlamesTheFoldersWithFindings(t *testing.T) {
	r := story(t)
	j := judged{"work/": postinstall, "web/package.json": postinstall, ".github/": {Routine: gate.RoutineWorkflows}}
	rows := append(pages("src", 2), edit("work/package.json", "new"), edit("web/package.json", "new"), edit(".github/workflows/ci.yml", "new"))
	same(t, fmt.Sprint(r.openJudged(j, rows...).Events[0].Folders), "[work/ web/]")
	r.policy.Threshold = 2
	same(t, fmt.Sprint(r.openJudged(j, rows...).Events[0].Folders), "[work/ web/ src/ .github/]")
}

func TestLongPathsOfOneGuardDoNotHideAnother(t *testing.T) {
	long := strings.Repeat("😀", 250)
	j := judged{"a": finds(gate.GuardAgentFiles, 0, "is added"), "b": postinstall, "c": newHost}
	p := story(t).openJudged(j, slices.Concat(pages("a"+long, 5), pages("b"+long, 2), pages("c"+long, 1))...)
	top, _, _ := strings.Cut(p.Record.Card(gate.View{}), "```")
	contains(t, top, "2 files may run code on install or build")
	contains(t, top, "1 file may fetch code from a new source")
}

func TestTheCardDoesNotVouchForWhatARuleDoubts(t *testing.T) {
	const workflow = ".github/workflows/ci.yml"
	r := story(t)
	for name, c := range map[string]struct {
		file    gate.File
		vouches bool
	}{
		"only protected": {gate.File{}, true},
		"a false pin":    {gate.File{NotRoutine: "the tag points to another commit"}, false},
		"a finding":      {newHost, false},
	} {
		card := r.openJudged(judged{workflow: c.file}, edit(workflow, "new")).Record.Card(gate.View{})
		if strings.Contains(card, "There is nothing to fix") != c.vouches {
			t.Errorf("%s:\n%s", name, card)
		}
	}
}

func TestAGreenStatusSaysWhyAProtectedFilePasses(t *testing.T) {
	p := story(t).openJudged(judged{".github/": {Routine: gate.RoutineWorkflows}}, append(pages(".github/workflows", 2), edit("a.go", "new"))...)
	same(t, p.Record.Status("").Description, "No approval needed: 3 changed, 3 counted, weight 2; 2 protected files have only routine edits")
}
