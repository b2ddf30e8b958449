package files

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

// guardCase is some edits, and all that a guard finds in them.
type guardCase struct {
	name  string
	edits []rule.Edit
	want  []string
}

func checkCases(t *testing.T, store *ruletest.Store, g rule.Guard, cases []guardCase) {
	t.Helper()
	for _, c := range cases {
		got := lo.Map(store.Check(g, c.edits...), func(f gate.Finding, _ int) string { return string(f.Path) + " " + f.Text })
		if diff := cmp.Diff(c.want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func edits(all ...rule.Edit) []rule.Edit { return all }

func says(findings ...string) []string { return findings }

func movedTo(p gate.Path, e rule.Edit) rule.Edit {
	e.After.Path = p
	return e
}

func withMode(mode string, e rule.Edit) rule.Edit {
	e.After.Mode = mode
	return e
}

func uncounted(e rule.Edit) rule.Edit {
	e.Counted = false
	return e
}
