package workflow

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"humangate/internal/meaning/rule"
)

// comparison walks two versions of a file side by side. It follows aliases, so
// a value must be routine at every place where it is used.
type comparison struct {
	pins      []rule.Pin
	testedFor func() map[string]int // see [versionsTestedFor]
	inAxis    map[string]int        // within a list of a matrix, how often its new version has each value
}

func newComparison(after text) *comparison {
	return &comparison{testedFor: sync.OnceValue(func() map[string]int { return versionsTestedFor(after) })}
}

// compare returns the first difference that is not routine.
func (c *comparison) compare(p pair) error {
	switch {
	case p.was.kind != p.now.kind:
		return p.changed()
	case p.was.label != p.now.label:
		return p.errorf("changes an anchor or alias at %s", p.name())
	case p.now.kind == yaml.MappingNode:
		return c.mapping(p)
	case p.now.kind == yaml.SequenceNode && p.place != nil && p.place.isAxis:
		return c.axis(p)
	case p.now.kind == yaml.SequenceNode:
		return c.list(p)
	case p.place != nil && p.place.scalar != nil:
		return p.place.scalar(c, p)
	}
	return p.unchanged()
}

func (c *comparison) list(p pair) error {
	was, now := p.was.items, p.now.items
	for i := range max(len(was), len(now)) {
		var err error
		if i < min(len(was), len(now)) {
			if err = c.compare(p.item(i, was[i], now[i])); err == nil {
				continue
			}
		}
		switch {
		case len(now) > len(was):
			return p.item(i, nil, now[i]).added(now[i].line)
		case len(now) < len(was):
			return p.item(i, was[i], nil).removed(was[i].line)
		}
		return err
	}
	return nil
}

func (c *comparison) mapping(p pair) error {
	was, now := p.was.fields, p.now.fields
	if p.place != nil && p.place.isStep {
		was, now = withoutIdleNames(was, now)
	}
	left := make(map[string]field, len(was))
	for _, f := range was {
		left[f.key.value] = f
	}
	for _, f := range now {
		old, found := left[f.key.value]
		below := p.field(f.key.value, old.value, f.value)
		if !found {
			return below.added(f.key.line)
		}
		// Runners take the key "on" for a string, though YAML 1.1 has it for a boolean.
		if !sameScalar(old.key, f.key) && f.key.value != "on" {
			return fmt.Errorf("line %d changes the quotes of the key %s, and so its type", f.key.line, below.name())
		}
		if err := c.compare(below); err != nil {
			return err
		}
		delete(left, f.key.value)
	}
	for _, f := range was {
		if _, gone := left[f.key.value]; gone {
			return p.field(f.key.value, f.value, nil).removed(f.key.line)
		}
	}
	// A key that is an expression may turn out to be any other, and then the order decides.
	if p.place != nil && p.place.anyOrder && !slices.ContainsFunc(now, func(f field) bool { return hasExpression(f.key.value) }) {
		return nil
	}
	for i, f := range now {
		if f.key.value != was[i].key.value {
			return fmt.Errorf("line %d changes the order of the keys in %s", f.key.line, p.name())
		}
	}
	return nil
}

func hasExpression(value string) bool { return strings.Contains(value, "${{") }
