package code

import (
	"html"
	"strings"
	"unicode/utf8"

	"humangate/gate"
	"humangate/internal/reading"
)

// writeText writes a line's text with its colours, and its changed words in <ins> or <del>.
// Both are in order, and neither overlaps another of its kind.
func writeText(b *strings.Builder, l reading.Line, colours []tint, words []reading.Span) {
	tag := "ins>"
	if l.Kind == reading.Removed {
		tag = "del>"
	}
	w := lineWriter{b: b, text: l.Text, colours: colours}
	for _, word := range words {
		w.writeUpTo(word.Start)
		b.WriteString("<" + tag)
		w.writeUpTo(word.End)
		b.WriteString("</" + tag)
	}
	w.writeUpTo(len(l.Text))
}

// lineWriter writes a line piece by piece, each byte once.
type lineWriter struct {
	b       *strings.Builder
	text    string
	done    int
	colours []tint
}

func (w *lineWriter) writeUpTo(end int) {
	for end = min(end, len(w.text)); w.done < end; {
		for len(w.colours) > 0 && w.colours[0].End <= w.done {
			w.colours = w.colours[1:]
		}
		switch {
		case len(w.colours) == 0:
			w.writePiece(end)
		case w.done < w.colours[0].Start:
			w.writePiece(min(end, w.colours[0].Start))
		default:
			w.b.WriteString(`<span class="` + w.colours[0].class + `">`)
			w.writePiece(min(end, w.colours[0].End))
			w.b.WriteString("</span>")
		}
	}
}

// writePiece goes on past end if that is within a character, whose halves would be drawn as bad UTF-8.
func (w *lineWriter) writePiece(end int) {
	start := w.done
	for w.done < end {
		_, size := utf8.DecodeRuneInString(w.text[w.done:])
		w.done += size
	}
	if piece := w.text[start:w.done]; w.done == len(w.text) && strings.HasSuffix(piece, "\r") {
		writeMarked(w.b, piece[:len(piece)-1])
		w.b.WriteString(`<mark class="cr">\r</mark>`) // no alarm, as it is the end of a CRLF line
	} else {
		writeMarked(w.b, piece)
	}
}

// writeMarked writes text with what would not show spelled out and marked, so that
// it can't be mistaken for an escape that the author typed.
func writeMarked(b *strings.Builder, text string) {
	if !gate.HasHidden(text) { // as nearly all is
		b.WriteString(html.EscapeString(text))
		return
	}
	for text != "" {
		plain := leading(text, true)
		odd := leading(text[len(plain):], false)
		b.WriteString(html.EscapeString(plain))
		if odd != "" {
			b.WriteString("<mark>" + html.EscapeString(gate.Visible(odd)) + "</mark>")
		}
		text = text[len(plain)+len(odd):]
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
