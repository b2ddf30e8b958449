package cli

import (
	"strings"
	"testing"
)

func TestNotesAndTablesMarkRightToLeftText(t *testing.T) {
	var out strings.Builder
	term := NewTerminal(strings.NewReader(""), &out, &out)
	term.Notef("Left out: %s", "א/ב")
	term.Table(nil, [][]string{{"א/", "12"}, {"b/", "3"}})
	const want = `Left out: א/ב
\ Right-to-left text. In source order: Left out: \u05d0/\u05d1
א/  12
\ Right-to-left text. In source order: \u05d0/  12
b/  3
`
	if out.String() != want {
		t.Errorf("got %s", &out)
	}
}
