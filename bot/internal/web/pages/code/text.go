package code

import (
	"html"
	"strings"
	"unicode/utf8"

	"humangate/gate"
)

// writeMarked writes a line of someone's file as text, with what would not show
// spelled out and marked, so that it can't be mistaken for an escape that they
// typed.
func writeMarked(b *strings.Builder, line string) {
	line, crlf := strings.CutSuffix(line, "\r")
	if !gate.HasHidden(line) { // as nearly all are
		b.WriteString(html.EscapeString(line))
		line = ""
	}
	for line != "" {
		plain := leading(line, true)
		odd := leading(line[len(plain):], false)
		b.WriteString(html.EscapeString(plain))
		if odd != "" {
			b.WriteString("<mark>" + html.EscapeString(gate.Visible(odd)) + "</mark>")
		}
		line = line[len(plain)+len(odd):]
	}
	if crlf {
		b.WriteString(`<mark class="cr">\r</mark>`)
	}
}

// leading returns the first characters of s that all show, or that all don't.
func leading(s string, shows bool) string {
	for i := 0; i < len(s); {
		_, size := utf8.DecodeRuneInString(s[i:])
		if gate.HasHidden(s[i:i+size]) == shows {
			return s[:i]
		}
		i += size
	}
	return s
}
