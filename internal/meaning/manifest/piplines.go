package manifest

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"humangate/internal/meaning/walk"
)

// pipLine is a line of a requirements file, with those that continue it and without comments.
type pipLine struct {
	number int
	text   string
}

var (
	// pythonBreaks turns all else that ends a line in Python into "\r", so that it is not counted as one.
	pythonBreaks = strings.NewReplacer("\r\n", "\n", "\v", "\r", "\f", "\r", "\x1c", "\r", "\x1d", "\r", "\x1e", "\r",
		"\u0085", "\r", "\u2028", "\r", "\u2029", "\r")
	declaredCoding = regexp.MustCompile(`^#.*?coding[:=]\s*([-\w.]+)`)
	plainCoding    = regexp.MustCompile(`(?i)^(utf[-_]?8|(us-)?ascii)$`)
)

func pipLines(content []byte) (lines []pipLine, err error) {
	text, err := pipText(content)
	if err != nil {
		return nil, err
	}
	var joined strings.Builder
	number, first := 0, 0
	// The last, empty line ends a file whose own last line is continued.
	for whole := range strings.SplitSeq(pythonBreaks.Replace(text)+"\n", "\n") {
		number++
		for line := range strings.SplitSeq(whole, "\r") {
			if joined.Len() == 0 {
				first = number
			}
			// pip lets a comment swallow the next line, but uv does not.
			if line = withoutComment(line); strings.HasSuffix(line, `\`) {
				joined.WriteString(strings.Trim(line, `\`))
				continue
			}
			if line = strings.TrimSpace(joined.String() + line); line != "" {
				lines = append(lines, pipLine{first, line})
			}
			if joined.Reset(); len(lines) > maxEntries {
				return nil, errTooManyEntries
			}
		}
	}
	return lines, nil
}

// withoutComment cuts at a "#" that begins a word, and keeps the space before it.
func withoutComment(line string) string {
	previous := ' '
	for i, r := range line {
		if r == '#' && unicode.IsSpace(previous) {
			return line[:i]
		}
		previous = r
	}
	return line
}

// pipText decodes a file as pip does: by its byte order mark, or else by a comment in its first two lines.
func pipText(content []byte) (string, error) {
	coding := utf.UTF8BOM
	switch starts := func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) }; {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		coding = utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)
	case starts("\xff\xfe"), starts("\xfe\xff"):
		coding = utf.UTF16(utf.LittleEndian, utf.ExpectBOM)
	case !utf8.Valid(content):
		coding = charmap.ISO8859_1 // stands for the locale's, which only comments can need
	}
	for i, line := range bytes.SplitN(content, []byte("\n"), 3) {
		if declared := declaredCoding.FindSubmatch(line); i < 2 && declared != nil && !plainCoding.Match(declared[1]) {
			return "", &walk.Error{Line: i + 1, Cause: "declares the encoding " + show(string(declared[1]))}
		}
	}
	text, err := coding.NewDecoder().Bytes(content)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return "", &walk.Error{Cause: "is no text in UTF-8, nor one with a byte order mark"}
	}
	return string(text), nil
}
