package testcases

import "strings"

var python = &Language{
	Name:       "Python",
	extensions: []string{".py"},
	isRead: func(_ []string, stem string) bool {
		return strings.HasPrefix(stem, "test") || strings.HasSuffix(stem, "_test")
	},
	openers: `#"'`,
	skip: func(s *scanner) int {
		switch {
		case s.at("#"):
			return s.through(1, "\n")
		case s.at(`"""`) || s.at("'''"):
			return s.quoted(3, false)
		}
		return s.quoted(1, true)
	},
	count: func(code []byte) int {
		return countWord(code, "def", func(_, after []byte) bool {
			name, _ := firstWord(after)
			return strings.HasPrefix(name, "test")
		})
	},
}
