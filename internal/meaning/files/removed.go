package files

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/files/testcases"
	"humangate/internal/meaning/rule"
)

const (
	manyTests   = 10 // how many test cases fewer trip the guard
	namedLosses = 3  // how many of the files that lost some get a finding
)

var removedTests = rule.Guard{Name: gate.GuardRemovedTests, Watches: mayChangeTests, Reads: mayChangeTests, Check: checkTests}

// testCounts has a reader for each language, since the same bytes can hold tests in one and none in another.
var testCounts = lo.SliceToMap(testcases.Languages, func(l *testcases.Language) (*testcases.Language, rule.Reader[int]) {
	return l, rule.Reader[int]{Name: "test cases in " + l.Name, Most: maxContent, Read: func(blob []byte) (int, error) {
		return l.Count(fromUTF16(blob)), nil
	}}
})

// languageOf returns nil if no test runner reads v.
func languageOf(v rule.Version) *testcases.Language {
	if !v.IsFile() {
		return nil
	}
	return testcases.LanguageOf(string(v.Path))
}

func mayChangeTests(e rule.Edit) bool {
	before, after := languageOf(e.Before), languageOf(e.After)
	return e.Counted && (before != after || after != nil && e.Before.ID != e.After.ID)
}

func countTests(blobs *rule.Blobs, v rule.Version) (int, error) {
	if l := languageOf(v); l != nil {
		return testCounts[l].Of(blobs, v)
	}
	return 0, nil
}

// loss is how many test cases a file has fewer.
type loss struct {
	rule.Edit
	tests int
}

func checkTests(blobs *rule.Blobs, edits []rule.Edit) (findings []gate.Finding) {
	var losses []loss
	net := 0
	for _, e := range edits {
		before, errBefore := countTests(blobs, e.Before)
		after, errAfter := countTests(blobs, e.After)
		if err := cmp.Or(errAfter, errBefore); err != nil {
			findings = append(findings, gate.Finding{Path: e.Path(), Text: err.Error()})
			continue
		}
		if net += before - after; before > after {
			losses = append(losses, loss{e, before - after})
		}
	}
	// A file in doubt gates already, and without it no total is known.
	if len(findings) > 0 || net < manyTests {
		return findings
	}
	slices.SortStableFunc(losses, func(a, b loss) int { return cmp.Compare(b.tests, a.tests) })
	return lo.Map(lo.Slice(losses, 0, namedLosses), func(l loss, _ int) gate.Finding {
		return gate.Finding{Path: l.Path(), Text: l.String() + ", and the change leaves " + number(net) + " fewer in all"}
	})
}

func (l loss) String() string {
	tests := number(l.tests) + " " + english.PluralWord(l.tests, "test case", "")
	switch {
	case !l.After.Exists():
		return "is deleted with " + tests
	case languageOf(l.After) == nil:
		return "takes " + tests + " to where no test runner looks"
	}
	return "loses " + tests
}
