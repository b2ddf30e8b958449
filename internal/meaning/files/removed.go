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

// languagesOf takes a file to be out of sight once it is renamed from where runners always look to where they may.
func languagesOf(e rule.Edit) (before, after *testcases.Language) {
	before, after = languageOf(e.Before), languageOf(e.After)
	if before != nil && after != nil && after.Optional && !before.Optional {
		return before, nil
	}
	return before, after
}

func mayChangeTests(e rule.Edit) bool {
	before, after := languagesOf(e)
	return e.Counted && (before != after || after != nil && e.Before.ID != e.After.ID)
}

func countTests(blobs *rule.Blobs, l *testcases.Language, v rule.Version) (int, error) {
	if l == nil {
		return 0, nil
	}
	return testCounts[l].Of(blobs, v)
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
		was, is := languagesOf(e)
		before, errBefore := countTests(blobs, was, e.Before)
		after, errAfter := countTests(blobs, is, e.After)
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
		total := lo.Ternary(l.tests == net, "", ", and the change leaves "+number(net)+" fewer in all")
		return gate.Finding{Path: l.Path(), Text: l.String() + total}
	})
}

func (l loss) String() string {
	tests := number(l.tests) + " " + english.PluralWord(l.tests, "test case", "")
	switch _, after := languagesOf(l.Edit); {
	case !l.After.Exists():
		return "is deleted with " + tests
	case after == nil:
		return "takes " + tests + " to where no test runner looks"
	}
	return "loses " + tests
}
