package workflow

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const byteOrderMark = '\ufeff'

// text is a file about whose lines all programs agree.
type text struct {
	content string // lines end in "\n", and there is no byte order mark
	marked  bool   // the file starts with a byte order mark
}

// decode refuses a character that ends a line or the file for some programs
// only. Behind it, what is a comment to one would be an instruction to another.
func decode(file []byte) (text, error) {
	if bytes.HasPrefix(file, []byte{0xff, 0xfe}) || bytes.HasPrefix(file, []byte{0xfe, 0xff}) {
		return text{}, errors.New("it is saved as UTF-16, and only UTF-8 is checked")
	}
	content, marked := strings.CutPrefix(string(file), string(byteOrderMark))
	content = strings.ReplaceAll(content, "\r\n", "\n")
	line := 1
	for i, r := range content {
		switch {
		case r >= ' ' && r <= '~', r == '\t':
		case r == '\n':
			line++
		case r == utf8.RuneError && !strings.HasPrefix(content[i:], string(utf8.RuneError)):
			return text{}, fmt.Errorf("line %d is not valid UTF-8", line)
		case unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) || r == byteOrderMark:
			return text{}, fmt.Errorf("line %d has the invisible character %U, which can hide a line", line, r)
		}
	}
	return text{content, marked}, nil
}

func (t text) lines() []string { return strings.Split(t.content, "\n") }

// blanks separate words. Other white space, such as U+00A0, is part of a word.
const blanks = " \t"

func words(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(blanks, r) })
}
