package attr

import (
	"path"
	"regexp"
	"strings"
	"unicode/utf8"
)

// anyFolders stands for none, one or several.
const anyFolders = "**"

// pattern is the start of a line.
type pattern struct {
	globs       []string // for [path.Match], one for each name
	anchored    bool     // else it is one glob, for the file's own name
	countsBytes bool     // it has ? or a class, which match a byte in git and a character in Go
	odd         bool
	bytes       int
}

// plainClass has only what both git and Go take literally, and ranges that ascend.
var plainClass = regexp.MustCompile(`\[[!^]?(?:0-[1-9]|[1-8]-9|a-[b-z]|A-[B-Z]|[\w.])+\]`)

func parsePattern(text string) pattern {
	p := pattern{anchored: strings.Contains(text, "/"), countsBytes: strings.ContainsAny(text, "?["), bytes: len(text)}
	p.odd = strings.ContainsAny(plainClass.ReplaceAllString(text, ""), `[\`)
	// A slash at the end leaves an empty glob, which matches no file.
	p.globs = strings.Split(strings.TrimPrefix(strings.ReplaceAll(text, "[!", "[^"), "/"), "/")
	for _, glob := range p.globs {
		// In some versions of git, a/b** reaches into folders.
		p.odd = p.odd || p.anchored && strings.LastIndex(glob, "**") > 0
	}
	if p.anchored && p.globs[len(p.globs)-1] == anyFolders {
		p.globs = append(p.globs, "*") // a/** is what a holds, and not a
	}
	return p
}

// matches takes the names of a path.
func (p pattern) matches(names []string) bool {
	if !p.anchored {
		return matchName(p.globs[0], names[len(names)-1])
	}
	// After a mismatch, the latest ** takes one more name.
	g, afterStars, taken := 0, 0, 0
	for n := 0; n < len(names); {
		switch {
		case g < len(p.globs) && p.globs[g] == anyFolders:
			g++
			afterStars, taken = g, n
		case g < len(p.globs) && matchName(p.globs[g], names[n]):
			g, n = g+1, n+1
		case afterStars > 0:
			taken++
			g, n = afterStars, taken
		default:
			return false
		}
	}
	return g == len(p.globs)
}

func matchName(glob, name string) bool {
	matches, _ := path.Match(glob, name) // a glob that it refuses is odd, and never gets here
	return matches
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}
