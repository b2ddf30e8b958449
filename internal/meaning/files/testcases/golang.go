package testcases

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var golang = &Language{
	Name:       "Go",
	extensions: []string{".go"},
	isRead: func(folders []string, stem string) bool {
		return strings.HasSuffix(stem, "_test") && !goIgnores(stem) && !slices.ContainsFunc(folders, goIgnores)
	},
	openers: "/\"'`",
	skip:    skipGo,
	count: func(code []byte) int {
		return countWord(code, "func", isGoTest) + countWord(code, "It", isGinkgoSpec)
	},
}

// goIgnores reports whether "go test ./..." passes over a file or a folder.
func goIgnores(name string) bool {
	return name == "testdata" || strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".")
}

func skipGo(s *scanner) int {
	switch {
	case s.at("//go:build ignore\n") || s.at("//go:build ignore\r"):
		return len(s.rest)
	case s.at("/"):
		return s.comment()
	case s.at("`"):
		return s.through(1, "`")
	}
	return s.quoted(1, true)
}

// isGoTest takes a method too, as in a suite of testify.
func isGoTest(_, after []byte) bool {
	name, rest := firstWord(after)
	if name == "" && starts(rest, "(") {
		if end := bytes.IndexAny(rest[1:], "()"); end >= 0 {
			name, rest = firstWord(rest[end+2:])
		}
	}
	return starts(rest, "(") && name != "TestMain" && slices.ContainsFunc([]string{"Test", "Fuzz", "Example"}, func(start string) bool {
		more, ok := strings.CutPrefix(name, start)
		next, _ := utf8.DecodeRuneInString(more)
		return ok && !unicode.IsLower(next)
	})
}

func isGinkgoSpec(_, after []byte) bool { return starts(after, `("`) }
