// Package testcases counts the test cases in a source file, in one pass and
// without parsing it. What is in a comment or a string is no test case.
package testcases

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// Language says where a language's test runners look, and what they take for a test case.
type Language struct {
	Name string
	// Optional says that these files are run only where a runner is set to.
	Optional bool

	extensions []string
	isRead     func(folders []string, stem string) bool // the stem is the file's name without its extension
	openers    string                                   // the bytes at which skip is asked
	skip       func(*scanner) int                       // the length of the comment or literal that starts here, or 0
	count      func(code []byte) int                    // gets the source without those
}

// Languages are all that are known. Each has a file of its own.
var Languages = []*Language{golang, python, optionalPython, javaScript, rust}

// LanguageOf returns the language of a file that a test runner reads, or nil.
func LanguageOf(file string) *Language {
	dir, name := path.Split(file)
	ext := path.Ext(name)
	for _, l := range Languages {
		if slices.Contains(l.extensions, ext) && l.isRead(strings.Split(dir, "/"), strings.TrimSuffix(name, ext)) {
			return l
		}
	}
	return nil
}

// Count returns the number of test cases in a file.
func (l *Language) Count(source []byte) int {
	return l.count(l.strip(bytes.TrimPrefix(source, []byte("\ufeff"))))
}
