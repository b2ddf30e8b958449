package testcases

import (
	"bytes"
	"slices"
	"strings"

	"github.com/samber/lo"
)

var javaScript = &Language{
	Name:       "JavaScript",
	extensions: []string{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
	isRead: func(folders []string, stem string) bool {
		last := stem[strings.LastIndexAny(stem, ".-_")+1:]
		return slices.Contains([]string{"test", "tests", "spec", "cy", "e2e"}, last) || strings.HasPrefix(stem, "test-") ||
			lo.Some(folders, []string{"test", "tests", "__tests__", "spec"})
	},
	openers: "/\"'`{}",
	skip:    skipJavaScript,
	count:   func(code []byte) int { return countWord(code, "it", isTestCall) + countWord(code, "test", isTestCall) },
}

var (
	// testOwners may stand before ".test(". Anything else there is likelier a regular expression.
	testOwners = []string{"Deno", "QUnit", "t", "tap"}
	// testVariants may follow "test.". Neither "skip" and "todo" run a test, nor Playwright's "describe" and "step".
	testVariants = []string{"only", "each", "for", "concurrent", "sequential", "serial", "failing", "fails", "if", "runIf", "skipIf"}
)

func isTestCall(before, after []byte) bool {
	if owner, ok := bytes.CutSuffix(bytes.TrimRight(before, space), []byte(".")); ok && !slices.Contains(testOwners, lastWord(owner)) {
		return false
	}
	after = bytes.TrimLeft(after, space)
	isVariant := false
	for starts(after, ".") {
		var variant string
		if variant, after = firstWord(after[1:]); !slices.Contains(testVariants, variant) {
			return false
		}
		isVariant = true
	}
	// A variant can take types, or a table in a template.
	return starts(after, "(") && lastWord(before) != "function" || isVariant && (starts(after, "<") || starts(after, `"`))
}

func skipJavaScript(s *scanner) int {
	switch s.rest[0] {
	case '/':
		if n := s.comment(); n > 0 || !expectsValue(s.code) {
			return n
		}
		return regularExpression(s.rest)
	case '`':
		return template(s)
	case '{':
		s.open = append(s.open, '{')
		return 0
	case '}':
		var opener byte
		if last := len(s.open) - 1; last >= 0 {
			opener, s.open = s.open[last], s.open[:last]
		}
		if opener == '$' {
			return template(s)
		}
		return 0
	}
	return s.quoted(1, true)
}

// template returns the length of a template's text, up to its end or its next "${".
func template(s *scanner) int {
	for i := 1; i < len(s.rest); i++ {
		switch {
		case s.rest[i] == '\\':
			i++
		case s.rest[i] == '`':
			return i + 1
		case starts(s.rest[i:], "${"):
			s.open = append(s.open, '$')
			return i + 2
		}
	}
	return len(s.rest)
}

// expectsValue reports whether a slash after code starts a regular expression, and is no division or end of a tag.
func expectsValue(code []byte) bool {
	return strings.IndexByte("(,=:[!&|?{;>+", lastByte(code)) >= 0 || lastWord(code) == "return"
}

// regularExpression returns the length of one. If it was none, a line is lost at worst.
func regularExpression(source []byte) int {
	inClass := false
	for i := 1; i < len(source); i++ {
		switch b := source[i]; {
		case b == '\\':
			i++
		case b == '[' || b == ']':
			inClass = b == '['
		case b == '\n' || b == '/' && !inClass:
			return i + 1
		}
	}
	return len(source)
}
