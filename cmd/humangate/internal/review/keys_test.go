package review

import (
	"strings"
	"testing"

	"github.com/samber/lo"

	"humangate/gate"
)

func TestFilesAreChosenByNumberOrPattern(t *testing.T) {
	files := []gate.File{{Path: "a.go"}, {Path: "src/a_test.go"}, {Path: "docs/b.md"}, {Path: "app/[id].tsx"}}
	for text, want := range map[string]string{
		"2":              "src/a_test.go",
		" 3-4,1 1":       "a.go docs/b.md app/[id].tsx",
		"ALL":            "a.go src/a_test.go docs/b.md app/[id].tsx",
		"docs '*_test*'": "src/a_test.go docs/b.md",
		"app/[id].tsx":   "app/[id].tsx",

		"0": "", "5": "", "3-2": "", "1-99999999999999999999": "", "1 nowhere": "", "[": "", "!docs": "", "''": "",
	} {
		chosen, err := choose(files, text)
		got := strings.Join(lo.Map(chosen, func(f gate.File, _ int) string { return string(f.Path) }), " ")
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%q chooses %q, %v", text, got, err)
		}
	}
}
