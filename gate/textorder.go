package gate

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

// Browsers and many terminals draw Hebrew and Arabic from right to left, and
// take the digits and signs nearby with them: after a string in Hebrew,
// 500 - 20 is drawn as 20 - 500. No hidden character is needed for that.

func rightToLeft(r rune) bool {
	if r < utf8.RuneSelf {
		return false
	}
	properties, _ := bidi.LookupRune(r)
	class := properties.Class()
	return class == bidi.R || class == bidi.AL || class == bidi.AN
}

// HasRightToLeft reports whether s may be drawn in another order than it is written.
func HasRightToLeft(s string) bool { return strings.ContainsFunc(afterPlain(s, "\n\t"), rightToLeft) }

// MarkOrder puts a note below each line of text that may be drawn out of order.
// The note repeats the line with its right-to-left letters spelled out, which
// leaves nothing to reorder. Like git's own notes in a patch, it starts with a backslash.
func MarkOrder(text string) string {
	if !HasRightToLeft(text) {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if HasRightToLeft(line) {
			lines[i] += "\n\\ Right-to-left text. In source order: " + spellRightToLeft(line)
		}
	}
	return strings.Join(lines, "\n")
}

func spellRightToLeft(s string) string {
	var b strings.Builder
	for _, r := range s {
		if rightToLeft(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
