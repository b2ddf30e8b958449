package testcases

import (
	"strings"

	"github.com/samber/lo"
)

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

// optionalPython is the files that a runner reads only if it is set to, as by pytest's python_files.
var optionalPython = &Language{
	Name: python.Name, Optional: true, extensions: python.extensions, openers: python.openers, skip: python.skip, count: python.count,
	isRead: func(folders []string, stem string) bool {
		return strings.HasSuffix(stem, "_tests") || lo.Some(folders, []string{"test", "tests"})
	},
}
