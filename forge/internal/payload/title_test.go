package payload

import (
	"strings"
	"testing"
)

func TestATitleIsOneShortLine(t *testing.T) {
	t.Parallel()
	for title, want := range map[string]string{
		" Bump\r\n\tyaml  to 2 ": "Bump yaml to 2",
		strings.Repeat("é", 200): strings.Repeat("é", 200),
		strings.Repeat("é", 201): strings.Repeat("é", 199) + "…",
	} {
		if _, got, _ := (Titled{Title: title}).WithRepo(); got.Title != want {
			t.Errorf("%q becomes %q", title, got.Title)
		}
	}
}
