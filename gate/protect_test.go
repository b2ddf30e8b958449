package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

func classOf(p gate.Policy, path string, attributes map[gate.Path]bool) gate.Class {
	return gate.Classify(p, []gate.Row{edit(path, "new")}, attributes, nil).Files[0].Class
}

func TestRoutineWorkflowsProtectOnlyTheCodeownersThatAForgeReads(t *testing.T) {
	t.Parallel()
	plain, routine := gate.DefaultPolicy(), gate.DefaultPolicy()
	routine.Routine = []gate.Routine{gate.RoutineWorkflows}
	for path, want := range map[string]gate.Class{
		"CODEOWNERS": gate.Protected, ".github/CODEOWNERS": gate.Protected, ".gitea/CODEOWNERS": gate.Protected,
		".forgejo/CODEOWNERS": gate.Protected, "docs/CODEOWNERS": gate.Protected, ".github/workflows/CODEOWNERS": gate.Protected,
		"lib/CODEOWNERS": gate.Ordinary, "vendor/a/.github/CODEOWNERS": gate.Ordinary,
	} {
		if was, is := classOf(plain, path, nil), classOf(routine, path, nil); was != gate.Protected || is != want {
			t.Errorf("%s is %s, and %s with routine workflows", path, was, is)
		}
	}
	routine.Protected = append(patterns("/lib/CODEOWNERS"), routine.Protected...)
	same(t, classOf(routine, "lib/CODEOWNERS", nil), gate.Protected)
}

func TestNoAttributeExemptsAVendoredFileUnderGoVendor(t *testing.T) {
	t.Parallel()
	p, attributes := gate.DefaultPolicy(), map[gate.Path]bool{"vendor/a.go": true, "lib/vendor/a.go": true}
	same(t, classOf(p, "vendor/a.go", attributes), gate.Generated)
	p.Routine = []gate.Routine{gate.RoutineGoVendor}
	same(t, classOf(p, "vendor/a.go", attributes), gate.Ordinary)
	same(t, classOf(p, "lib/vendor/a.go", attributes), gate.Generated)
}

func TestWhichRoutineKindsLiftAProtection(t *testing.T) {
	t.Parallel()
	p := gate.DefaultPolicy()
	p.Protected = append(patterns("go.sum", "/vendor/crypto/"), p.Protected...)
	for _, c := range []struct {
		path, from string
		routine    gate.Routine
		trips      bool
	}{
		{".github/workflows/ci.yml", "", "", true},
		{".github/workflows/ci.yml", "", gate.RoutineWorkflows, false},
		{"ci.yml", ".github/workflows/ci.yml", "", true},
		{"go.sum", "", gate.RoutineLockfiles, true},
		{"vendor/a/.gitattributes", "", "", true},
		{"vendor/a/.gitattributes", "", gate.RoutineGoVendor, false},
		{"vendor/crypto/a.go", "", gate.RoutineGoVendor, true},
	} {
		f := gate.File{Path: gate.Path(c.path), From: gate.Path(c.from), Class: gate.Protected, Routine: c.routine, Rows: []gate.Row{add(c.path)}}
		if p.Trips(f) != c.trips || slices.Contains(f.Marks(), "protected") != c.trips {
			t.Errorf("%+v: Trips is %t, and the marks are %q", c, p.Trips(f), f.Marks())
		}
	}
}

func TestEachWorkflowSaysWhyItIsNotRoutine(t *testing.T) {
	r := story(t)
	j := judged{".github/workflows/p": {NotRoutine: "line 7 changes `run`"}, ".github/workflows/fine": {Routine: gate.RoutineWorkflows}}
	for n, explained := range map[int]int{1: 1, 3: 3, 4: 4, 50: 50, 60: 50} {
		p := r.openJudged(j, append(pages(".github/workflows", n), edit(".github/workflows/fine.yml", "new"))...)
		card := p.Record.Card(gate.View{})
		same(t, strings.Count(card, ".md` is not routine, as line 7 changes `run`"), explained)
		same(t, strings.Contains(card, "  - and 10 more\n"), n == 60)
		contains(t, card, fmt.Sprintf("**%d file", n))
		same(t, strings.Contains(p.Record.Why(), "fine.yml"), false)
	}
}
