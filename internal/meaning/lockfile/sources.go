package lockfile

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"humangate/internal/meaning/walk"
)

// maxSources is how many different sources one file may have.
const maxSources = 1000

var errTooManySources = errors.New("names too many hosts to check")

// use is a source, and the first line that names it.
type use struct {
	source
	line int
}

// uses returns a file's sources in the order of their lines, the registry aside.
func (f format) uses(content []byte) ([]use, error) {
	content, err := walk.Clean(content)
	if err != nil {
		return nil, err
	}
	found := &sources{registry: f.registry, lines: map[source]int{}}
	if err := f.read(content, found); err != nil {
		return nil, err
	}
	if len(found.lines) > maxSources {
		return nil, errTooManySources
	}
	var uses []use
	for s, line := range found.lines {
		uses = append(uses, use{s, line})
	}
	slices.SortFunc(uses, func(a, b use) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.describe(), b.describe()))
	})
	return uses, nil
}

// sources collects what a format's reader finds.
type sources struct {
	registry []string
	lines    map[source]int
}

// add notes the source that read makes of a value, which belongs at a depth of so many steps.
// A list or a mapping in its place is a doubt, since JavaScript joins a list into one string.
func (found *sources) add(v walk.Value, depth int, read func(string) source) {
	s := read(v.Text)
	ownRegistry := slices.Contains(found.registry, s.host)
	if len(v.Path) > depth || ownRegistry && mayLeaveHost(v.Text) {
		found.note(doubt(v.Text), v.Line)
	} else if !ownRegistry || s.plain {
		found.note(s, v.Line)
	}
}

func (found *sources) note(s source, line int) {
	if s == (source{}) || len(found.lines) > maxSources {
		return
	}
	if first, ok := found.lines[s]; !ok || line < first {
		s.host = strings.Clone(s.host) // or the whole file would be kept
		found.lines[s] = line
	}
}

func (found *sources) forget() { clear(found.lines) }

// mayLeaveHost reports whether a URL's path could come to start with two slashes. npm
// resolves that path against the configured registry, and so would read a host out of it.
func mayLeaveHost(url string) bool {
	_, rest, _ := strings.Cut(url, "://")
	return strings.Contains(rest, "//") || strings.Contains(rest, `\`)
}
