package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

// judged says what the policy's routine, light and guards make of the files under each prefix.
type judged map[string]gate.File

func (j judged) apply(c *gate.Change) {
	for i := range c.Files {
		f := &c.Files[i]
		for prefix, as := range j {
			if !strings.HasPrefix(string(f.Path), prefix) {
				continue
			}
			f.Routine, f.NotRoutine, f.Light, f.Hashed = as.Routine, as.NotRoutine, as.Light, f.Hashed || len(as.Findings) > 0
			for _, finding := range as.Findings {
				finding.Path = f.Path
				f.Findings = append(f.Findings, finding)
			}
		}
	}
	*c = c.WithFiles(c.Files)
}

// openJudged opens a pull request whose files are judged so on every push.
func (r *repo) openJudged(j judged, rows ...gate.Row) *pr {
	p := r.draft(author)
	p.facts.Pull.Draft, p.amend = false, j.apply
	return p.push(rows...)
}

var weights = judged{
	"test/":      {Light: true},
	"lock/":      {Routine: gate.RoutineLockfiles},
	"notes/":     {Routine: gate.RoutineNotes},
	"work/":      {Light: true}, // scratch
	".github/wo": {Routine: gate.RoutineWorkflows},
}

func TestTheWeightAndItsSentence(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files  map[string]int
		weight int
		want   string
	}{
		{map[string]int{}, 0, ""},
		{map[string]int{"src": 3}, 3, ""},
		{map[string]int{"src": 3, "test": 1, "lock": 1}, 5, ""},
		{map[string]int{"work": 6}, 0, ""},
		{map[string]int{"test": 5}, 1, "5 counted files weigh 1: 5 tests and docs count as 1"},
		{map[string]int{"test": 6, "work": 9}, 2, "6 counted files weigh 2: 6 tests and docs count as 2"},
		{map[string]int{"test": 1, "lock": 2}, 2, "3 counted files weigh 2: 1 test or doc counts as 1, 2 lock files as 1"},
		{map[string]int{"test": 22, "lock": 4, "notes": 3, "src": 2}, 9,
			"31 counted files weigh 9: 22 tests and docs count as 5, 4 lock files as 1, 3 release notes as 1, 2 others as 2"},
		{map[string]int{".github/workflows": 1}, 1, "The counted file is protected, but its edit is routine"},
	} {
		var rows []gate.Row
		for folder, n := range c.files {
			rows = append(rows, pages(folder, n)...)
		}
		change := gate.Classify(gate.DefaultPolicy(), rows, nil, nil)
		weights.apply(&change)
		if change.Weight() != c.weight || change.Weighing() != c.want || !strings.HasSuffix(change.Arithmetic(), c.want) {
			t.Errorf("%v weigh %d: %s", c.files, change.Weight(), change.Arithmetic())
		}
	}
}

func TestTheWeightMeetsTheThreshold(t *testing.T) {
	p := story(t).openJudged(weights, slices.Concat(pages("test", 40), pages("lock", 3))...).is(gate.Clear)
	same(t, p.Record.Status("").Description, "No approval needed: 43 changed, 43 counted, weight 9")
	same(t, fmt.Sprint(p.Events[0].Rules), "[light lockfiles]")

	p.push(slices.Concat(pages("test", 41), pages("lock", 3))...).is(gate.Waiting).because(gate.CauseThreshold)
	same(t, p.Record.Status("").Description, "Waiting for approval: 44 files that weigh 10 need a maintainer's approval (threshold 10)")
	marker, _ := gate.ReadMarker(p.Record.Card(gate.View{}))
	same(t, [2]int{marker.Counted, marker.Weight}, [2]int{44, 10})

	p.push(pages("test", 1)...).is(gate.Clear)
	same(t, p.Record.Status("").Description, "No approval needed: 1 changed, 1 counted")
}
