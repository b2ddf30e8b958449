// Package stories tests the built program end to end, on a real Gitea and on
// the GitHub stand-in.
package stories

import (
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// says fails the test unless text has every one of words.
func says(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}
