package testcases

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

var rust = &Language{
	Name:       "Rust",
	extensions: []string{".rs"},
	isRead:     func([]string, string) bool { return true }, // tests stand beside the code
	openers:    `/"'`,
	skip:       skipRust,
	count:      countRust,
}

func skipRust(s *scanner) int {
	switch {
	case s.at("/*"):
		return nestedComment(s.rest)
	case s.at("/"):
		return s.comment()
	case s.at(`'\`):
		return s.quoted(1, true)
	case s.at("'"): // a character, or a lifetime, which no quote ends
		if _, size := utf8.DecodeRune(s.rest[1:]); starts(s.rest[1+size:], "'") {
			return size + 2
		}
		return 0
	}
	prefix := bytes.TrimRight(s.code, "#")
	if bytes.HasSuffix(prefix, []byte("r")) && slices.Contains([]string{"r", "br", "cr"}, lastWord(prefix)) {
		return s.through(1, `"`+string(s.code[len(prefix):]))
	}
	return s.quoted(1, false)
}

func nestedComment(source []byte) int {
	depth := 0
	for i := 0; i < len(source); i++ {
		if starts(source[i:], "/*") {
			depth, i = depth+1, i+1
		} else if starts(source[i:], "*/") {
			if depth, i = depth-1, i+1; depth == 0 {
				return i + 1
			}
		}
	}
	return len(source)
}

// countRust counts attributes such as #[test], #[tokio::test(…)] and #[rstest].
func countRust(code []byte) (n int) {
	_, code, _ = bytes.Cut(code, []byte("#["))
	for attribute := range bytes.SplitSeq(code, []byte("#[")) {
		name, rest := firstWord(attribute)
		for starts(rest, "::") {
			name, rest = firstWord(rest[2:])
		}
		if name == "test" || name == "rstest" || name == "test_case" || strings.HasSuffix(name, "_test") {
			n++
		}
	}
	return n
}
