package workflow

import (
	"fmt"
	"slices"
	"strings"

	"humangate/internal/meaning/rule"
)

// pair is the old and the new value at one place. One of them is nil if it was added or removed.
type pair struct {
	was, now *node
	place    *place

	parent *pair
	key    string // in a mapping
	index  int    // in a list, from 1
}

func (p *pair) field(key string, was, now *node) pair {
	return pair{was: was, now: now, place: p.place.below(key), parent: p, key: key}
}

func (p *pair) item(i int, was, now *node) pair {
	return pair{was: was, now: now, place: p.place.ofItems(), parent: p, index: i + 1}
}

// name returns the path for a message, such as `jobs.test.steps[0].run`.
func (p pair) name() string {
	var parts []string
	for at := &p; at.parent != nil; at = at.parent {
		if at.index > 0 {
			parts = append(parts, fmt.Sprintf("[%d]", at.index-1))
		} else {
			parts = append(parts, "."+at.key)
		}
	}
	if len(parts) == 0 {
		return "the top level"
	}
	slices.Reverse(parts)
	return rule.Quote(strings.TrimPrefix(strings.Join(parts, ""), "."))
}

// errorf says what the new value's line does.
func (p pair) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d %s", p.now.line, fmt.Sprintf(format, args...))
}

func (p pair) changed() error { return p.errorf("changes %s", p.name()) }

func (p pair) added(line int) error { return fmt.Errorf("line %d adds %s", line, p.name()) }

func (p pair) removed(line int) error {
	return fmt.Errorf("it removes %s, which was on line %d", p.name(), line)
}

// unchanged allows a scalar nothing but quotes that keep its type.
func (p pair) unchanged() error {
	switch {
	case sameScalar(p.was, p.now):
		return nil
	case p.was.value == p.now.value:
		return p.errorf("changes the quotes of %s, and so its type", p.name())
	}
	return p.changed()
}
