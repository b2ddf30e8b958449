package files

import (
	"testing"

	"humangate/gate"
)

func TestNotes(t *testing.T) {
	for p, want := range map[gate.Path]bool{
		"CHANGELOG.md":                  true,
		"packages/cli/CHANGELOG.md":     true,
		".changeset/calm-owls-sing.md":  true,
		"web/.changeset/calm-owls.md":   true,
		".changeset/pre/calm-owls.md":   true,
		"changelog.d/41.change.md":      true,
		"docs/changelog.d/41.fixed.rst": true,

		"CHANGELOG.md.sh":        false,
		"CHANGELOG.md/run.sh":    false,
		"MY-CHANGELOG.md":        false,
		".changeset/config.json": false,
		".changeset/a.rst":       false,
		".changeset/more/a.md":   false,
		"changelog.d/template.j": false,
		"old-changelog.d/a.md":   false,
		"docs/pre/a.md":          false,
		"docs/guide.rst":         false,
	} {
		if got := notes.Covers(p); got != want {
			t.Errorf("%s is a note: %v", p, got)
		}
	}
}
