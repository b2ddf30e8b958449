package gate_test

import (
	"slices"
	"strings"
	"testing"

	"humangate/gate"
)

func TestAHiddenCharacterInEitherNameIsAWarning(t *testing.T) {
	for name, warned := range map[gate.Path]bool{"a\u200b.go": true, "a\u202e.go": true, "a\tb": true, "a\xff": true, "é ü.go": false, `a\u200b`: false} {
		for _, f := range []gate.File{{Path: name}, {Path: "b", From: name}} {
			f.Rows = []gate.Row{add("b")}
			if got := slices.Contains(f.Marks(), "hidden characters in its name"); got != warned || (len(f.Warnings()) > 0) != warned {
				t.Errorf("%s has the marks %q", name, f.Marks())
			}
		}
	}
}

func TestOnlyLinesThatMayBeReorderedGetANote(t *testing.T) {
	const note = "\n\\ Right-to-left text. In source order: "
	for text, want := range map[string]string{
		" é 日本\n+a - b\n":                 " é 日本\n+a - b\n",
		"+refund(\"דן\", 500 - 20)\n+x\n": `+refund("דן", 500 - 20)` + note + `+refund("\u05d3\u05df", 500 - 20)` + "\n+x\n",
		"@@ -1 +1 @@ ب":                   "@@ -1 +1 @@ ب" + note + `@@ -1 +1 @@ \u0628`,
		"-٥ - ٢":                          "-٥ - ٢" + note + `-\u0665 - \u0662`,
	} {
		if got := gate.MarkOrder(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheCardLeavesNoRightToLeftTextUnmarked(t *testing.T) {
	r := story(t)
	for _, others := range []int{2, 30} { // the whole list on the first screen, and the areas' sums
		record := r.open(author, append(pages("docs", others), add("אב/גד"), add("דן/CODEOWNERS"))...).Record
		record.Pull.From = "ענף"
		card := record.Card(gate.View{Patch: map[gate.Path]string{"docs/p01.md": "+refund(\"דן\", 500 - 20)\n"}})
		lines := strings.Split(card, "\n")
		for i, line := range lines {
			if gate.HasRightToLeft(line) && !strings.HasPrefix(lines[i+1], `\ Right-to-left text`) {
				t.Errorf("no note below %q", line)
			}
		}
		if !strings.Contains(card, `+refund("\u05d3\u05df", 500 - 20)`) || !strings.Contains(card, "אב/גד  [right-to-left text]") {
			t.Errorf("the card is:\n%s", card)
		}
	}
}
