package reading_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"humangate/internal/reading"
)

func linesOf(hunk string) []reading.Line {
	_, lines := reading.Parse("@@\n" + strings.ReplaceAll(hunk, "|", "\n"))
	return lines[1:]
}

func TestChangedWords(t *testing.T) {
	long := strings.Repeat("a b ", 20_000)
	for name, want := range map[string]string{
		"whole words":            "-call(«first», b, «12»)|+call(«final», b, «13»)",
		"an insertion":           "-call(a)|+call(a«, b»)",
		"words next to another":  "-x = «one two» + y|+x = «three four» + y",
		"letters of many bytes":  "-say «été» now|+say «étè» now",
		"signs of many bytes":    "-done «😀»|+done «😁»",
		"an accent":              "-a «cafe» here|+a «cafe\u0301» here",
		"indentation":            "-«  »return x|+«\t»return x",
		"the end of a line":      "-return x|+return x«\r»",
		"little in common":       "-one two three four|+five six seven eight",
		"no partner":             "-one two| same|+one three",
		"a partner further down": "-limit = «10» items|+// why it is so|+limit = «20» items",
		"across git's note":      `-use «v1»|\ No newline at end of file|+use «v2»`,
		"a long line":            "-" + long + "«x» " + long + "|+" + long + "«y» " + long,
		"too far apart":          "-" + long + "«x " + long + "x»|+" + long + "«y " + long + "y»",
	} {
		t.Run(name, func(t *testing.T) {
			lines := linesOf(strings.NewReplacer("«", "", "»", "").Replace(want))
			for i, spans := range reading.Words(lines) {
				for _, s := range slices.Backward(spans) {
					text := lines[i].Text
					lines[i].Text = text[:s.Start] + "«" + text[s.Start:s.End] + "»" + text[s.End:]
				}
			}
			same(t, signed(lines), want)
		})
	}
}

// checkSpans fails unless the spans of each line are in order, not empty, and cut no character in two.
func checkSpans(t rapid.TB, lines []reading.Line) {
	for i, spans := range reading.Words(lines) {
		text, end := lines[i].Text, 0
		for _, s := range spans {
			if s.Start < end || s.End <= s.Start || s.End > len(text) || utf8.ValidString(text) && !utf8.ValidString(text[s.Start:s.End]) {
				t.Fatalf("%q has the spans %v", text, spans)
			}
			end = s.End
		}
	}
}

func TestWhatIsNotMarkedIsInBothLines(t *testing.T) {
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "é", "è", "→", "←", " ", ", ", "(", "\xc3"}), 0, 300)
	rapid.Check(t, func(t *rapid.T) {
		start := strings.Join(words.Draw(t, "start"), "")
		lines := linesOf("-" + start + strings.Join(words.Draw(t, "old"), "") + "|+" + start + strings.Join(words.Draw(t, "new"), ""))
		checkSpans(t, lines)
		spans := reading.Words(lines)
		for i, line := range lines {
			left, other := line.Text, lines[1-i].Text
			for _, s := range slices.Backward(spans[i]) {
				left = left[:s.Start] + left[s.End:]
			}
			for j := 0; j < len(left) && len(spans[0])+len(spans[1]) > 0; j++ {
				var found bool
				if _, other, found = strings.Cut(other, left[j:j+1]); !found {
					t.Fatalf("%q is unmarked in %q, but not in %q", left, line.Text, lines[1-i].Text)
				}
			}
		}
	})
}
