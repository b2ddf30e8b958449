// Package attr reads .gitattributes files, and says what git check-attr would.
//
// It keeps to the syntax that people use, and that every version of git reads
// alike. Where anything else could bear on an answer it gives none, and git must be asked.
package attr

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// What an attribute can be, in check-attr's words. Otherwise it has a value.
const (
	Set         = "set"
	Unset       = "unset"
	Unspecified = "unspecified"
)

const (
	blanks       = " \t\r\n"
	macroPrefix  = "[attr]"
	maxLineBytes = 2000 // from 2,048 on, some versions of git skip a line
	maxPathBytes = 1024
	maxMacros    = 100
)

// File is one .gitattributes file. It is read-only.
type File struct {
	rules  []rule
	macros map[string][]state
	odd    bool
}

type rule struct {
	pattern pattern
	states  []state
}

// state is what a line says of one attribute.
type state struct {
	name, value string
	expands     bool // it is set, rather than given the value "set"
}

// Parse reads a file that has no byte order mark.
func Parse(text string) *File {
	f := &File{macros: map[string][]state{}}
	for line := range strings.Lines(text) {
		if len(line) > maxLineBytes || strings.Contains(line, "\x00") || !f.add(strings.TrimLeft(line, blanks)) {
			return &File{odd: true}
		}
	}
	return f
}

// add reports whether the line is understood. One that git skips is.
func (f *File) add(line string) bool {
	if line == "" || line[0] == '#' {
		return true
	}
	name, rest := line, ""
	if quoted, ok := strings.CutPrefix(line, `"`); ok {
		if name, rest, ok = strings.Cut(quoted, `"`); !ok || name == "" || strings.Contains(name, `\`) || strings.HasPrefix(name, macroPrefix) {
			return false
		}
	} else if end := strings.IndexAny(line, blanks); end >= 0 {
		name, rest = line[:end], line[end:]
	}
	if strings.Contains(line, "builtin_") { // only later versions refuse such names
		return false
	}
	states, valid := parseStates(rest)
	switch macro, isMacro := strings.CutPrefix(name, macroPrefix); {
	case !valid, name[0] == '!':
	case !isMacro || macro == "":
		f.rules = append(f.rules, rule{parsePattern(name), states})
	case validName.MatchString(macro):
		f.macros[macro] = states
	}
	return len(f.macros) <= maxMacros
}

var validName = regexp.MustCompile(`^[\w.][\w.-]*$`)

func parseStates(text string) (states []state, valid bool) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(blanks, r) }) {
		name, value, hasValue := strings.Cut(word, "=")
		s := state{name: name, value: value}
		switch {
		case word[0] == '-':
			s = state{name: name[1:], value: Unset}
		case word[0] == '!':
			s = state{name: name[1:], value: Unspecified}
		case !hasValue:
			s = state{name, Set, true}
		}
		if !validName.MatchString(s.name) {
			return nil, false
		}
		states = append(states, s)
	}
	return states, true
}

// Attribute is what a tree's files say of one attribute. It is read-only.
type Attribute struct {
	name    string
	folders map[string]folder

	macros      map[string][]state // those that can bear on it
	macroStates int                // in all of them
}

// folder is the rules of one file that can bear on the attribute.
type folder struct {
	rules []rule
	bytes int // of their patterns
	odd   bool
}

// unindexed matches at least the folders that git refuses in an index, on any system.
var unindexed = regexp.MustCompile(`(?i)(^|/)(\.git[^a-z]|git~)|\\|\p{Cf}`)

// New takes files by their folder, which is empty or ends in a slash.
func New(name string, files map[string]*File) *Attribute {
	binary, _ := parseStates("-diff -merge -text")
	a := &Attribute{name: name, folders: map[string]folder{}, macros: map[string][]state{"binary": binary}}
	if top := files[""]; top != nil { // macros count nowhere else
		maps.Copy(a.macros, top.macros)
	}
	bearing := map[string]bool{name: true}
	bears := func(s state) bool { return bearing[s.name] }
	for known := 0; known < len(bearing); {
		known = len(bearing)
		for macro, states := range a.macros {
			if !bearing[macro] && slices.ContainsFunc(states, bears) {
				bearing[macro] = true
			}
		}
	}
	maps.DeleteFunc(a.macros, func(macro string, _ []state) bool { return !bearing[macro] })
	for _, states := range a.macros {
		a.macroStates += len(states)
	}
	for path, file := range files {
		f := folder{odd: file.odd || unindexed.MatchString(path)}
		for _, r := range file.rules {
			if slices.ContainsFunc(r.states, bears) {
				f.rules, f.bytes, f.odd = append(f.rules, r), f.bytes+r.pattern.bytes+len(r.states), f.odd || r.pattern.odd
			}
		}
		if f.odd || len(f.rules) > 0 {
			a.folders[path] = f
		}
	}
	return a
}

// Work is counted as the bytes of patterns times those of paths, which is the most that matching can cost.
const (
	maxWork   = 1 << 28
	stateWork = 32
)

// Of returns the attribute of each clean path, or false if only git can tell.
func (a *Attribute) Of(paths []string) ([]string, bool) {
	values, work := make([]string, len(paths)), stateWork*a.macroStates*len(paths)
	for i, path := range paths {
		if len(path) > maxPathBytes {
			return nil, false
		}
		// The nearest folder and the last line speak first, and what is said stands.
		said := map[string]string{}
		for end := len(path) - 1; end >= 0; end-- {
			if end > 0 && path[end-1] != '/' {
				continue
			}
			f := a.folders[path[:end]]
			if work += f.bytes * len(path); f.odd || work > maxWork || !a.apply(f.rules, path[end:], said) {
				return nil, false
			}
		}
		value, ok := said[a.name]
		if values[i] = value; !ok {
			values[i] = Unspecified
		}
	}
	return values, true
}

// apply adds to said what rules say of a path below their folder, and reports whether that is sure.
func (a *Attribute) apply(rules []rule, path string, said map[string]string) bool {
	if len(rules) == 0 {
		return true
	}
	names, ascii := strings.Split(path, "/"), isASCII(path)
	for _, r := range slices.Backward(rules) {
		if r.pattern.countsBytes && !ascii {
			return false
		}
		if r.pattern.matches(names) {
			a.say(r.states, said)
		}
	}
	return true
}

func (a *Attribute) say(states []state, said map[string]string) {
	for _, s := range slices.Backward(states) {
		if _, stands := said[s.name]; stands {
			continue
		}
		if said[s.name] = s.value; s.expands {
			a.say(a.macros[s.name], said)
		}
	}
}
