package pages

import (
	"reflect"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
)

// extrasShown is how many findings or paths of one kind a listed gate shows.
const extrasShown = 5

// extras is what a gate has that the page of another with the same hash doesn't show.
type extras struct {
	Reasons  []gate.Reason // holds among them
	Findings sample[gate.Finding]
	Requests []gate.Request
	Reports  []gate.Report
	Merge    *gate.MergeWish // which its approval would set off

	Unseen  sample[gate.Path] // files outside the hash that the other lacks, or changes otherwise
	Missing sample[gate.Path] // the other's files outside the hash that this one lacks
	Counted sample[gate.Path] // files that the other doesn't count, and so folds
}

// sample is the start of a list.
type sample[T any] struct {
	First []T
	All   int
}

func sampleOf[T any](all []T) sample[T] {
	return sample[T]{slices.Clone(all[:min(len(all), extrasShown)]), len(all)}
}

func (s sample[T]) More() int { return s.All - len(s.First) }

// extrasOf returns what r has and read lacks.
func extrasOf(r, read gate.Record) extras {
	asked := visibleRequests(read.Requests)
	e := extras{
		Merge: r.Merge,
		// A guard's reason only sums up its findings.
		Reasons:  lo.Reject(lo.Without(r.Reasons, read.Reasons...), func(reason gate.Reason, _ int) bool { return reason.Cause == gate.CauseGuard }),
		Findings: sampleOf(lo.Without(r.Change.Findings(), read.Change.Findings()...)),
		Requests: lo.Reject(visibleRequests(r.Requests), func(a gate.Request, _ int) bool {
			return slices.ContainsFunc(asked, func(b gate.Request) bool { return a.By.ID == b.By.ID && a.Text == b.Text })
		}),
		Reports: lo.Reject(r.Reports, func(a gate.Report, _ int) bool {
			return slices.ContainsFunc(read.Reports, func(b gate.Report) bool {
				a.Runs, b.Runs = nil, nil // which tell nothing of risk
				return reflect.DeepEqual(a, b)
			})
		}),
	}
	shown, its := filesByRow(read.Change), filesByRow(r.Change)
	var unseen, missing, counted []gate.Path
	for _, f := range r.Change.Files {
		switch {
		case slices.ContainsFunc(f.Rows, func(row gate.Row) bool { return shown[row] == nil }):
			unseen = append(unseen, f.Path)
		case f.Counted() && slices.ContainsFunc(f.Rows, func(row gate.Row) bool { return !shown[row].Counted() }):
			counted = append(counted, f.Path)
		}
	}
	differs := lo.Keyify(unseen)
	for _, f := range read.Change.Files {
		if !lo.HasKey(differs, f.Path) && slices.ContainsFunc(f.Rows, func(row gate.Row) bool { return its[row] == nil }) {
			missing = append(missing, f.Path)
		}
	}
	e.Unseen, e.Missing, e.Counted = sampleOf(unseen), sampleOf(missing), sampleOf(counted)
	return e
}

func filesByRow(c gate.Change) map[gate.Row]*gate.File {
	files := make(map[gate.Row]*gate.File, len(c.Files))
	for i, f := range c.Files {
		for _, row := range f.Rows {
			files[row] = &c.Files[i]
		}
	}
	return files
}
