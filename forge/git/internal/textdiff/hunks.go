package textdiff

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	contextLines    = 3
	maxHeadingBytes = 80
)

// Hunks returns the diff in git's format, without the file's header.
func (d Diff) Hunks() (out []byte) {
	old, heading, searched := d.before.lines, "", 0
	for edits := d.edits(); len(edits) > 0; {
		n := 1
		for n < len(edits) && edits[n].a-edits[n-1].aEnd <= 2*contextLines {
			n++
		}
		first, last := edits[0], edits[n-1]
		above, below := min(contextLines, first.a), min(contextLines, len(old)-last.aEnd)
		at := first.a - above
		if found, ok := lastHeading(old[searched:at]); ok {
			heading = " " + found
		}
		searched = at
		out = appendRange(append(out, "@@ -"...), at, last.aEnd+below)
		out = appendRange(append(out, " +"...), first.b-above, last.bEnd+below)
		out = append(out, " @@"+heading+"\n"...)
		for _, e := range edits[:n] {
			out = appendLines(out, ' ', old[at:e.a])
			out = appendLines(out, '-', old[e.a:e.aEnd])
			out = appendLines(out, '+', d.after.lines[e.b:e.bEnd])
			at = e.aEnd
		}
		out, edits = appendLines(out, ' ', old[at:at+below]), edits[n:]
	}
	return out
}

// lastHeading finds the last line that starts as a name does, and shortens it.
func lastHeading(lines []string) (string, bool) {
	for _, line := range slices.Backward(lines) {
		if c := line[0]; c != '_' && c != '$' && (c|' ' < 'a' || c|' ' > 'z') {
			continue
		}
		line = strings.TrimRight(line[:min(len(line), maxHeadingBytes)], " \t\r\n")
		for i, r := range line {
			if r == '\uFFFE' || r == '\uFFFF' || r == utf8.RuneError && !strings.HasPrefix(line[i:], "\uFFFD") {
				return line[:i], true
			}
		}
		return line, true
	}
	return "", false
}

func appendRange(out []byte, from, to int) []byte {
	if out = strconv.AppendInt(out, int64(min(from+1, to)), 10); to-from == 1 {
		return out
	}
	return strconv.AppendInt(append(out, ','), int64(to-from), 10)
}

func appendLines(out []byte, sign byte, lines []string) []byte {
	for _, line := range lines {
		if out = append(append(out, sign), line...); !strings.HasSuffix(line, "\n") {
			out = append(out, "\n\\ No newline at end of file\n"...)
		}
	}
	return out
}
