package workflow

import (
	"slices"
	"strings"
	"unicode"
)

// withoutIdleNames takes the name out of both versions of a step, unless one of them could do more than label it.
func withoutIdleNames(was, now []field) (_, _ []field) {
	acts := func(f field) bool { return isName(f) && !isIdleName(f.value) }
	if slices.ContainsFunc(was, acts) || slices.ContainsFunc(now, acts) {
		return was, now
	}
	return slices.DeleteFunc(slices.Clone(was), isName), slices.DeleteFunc(slices.Clone(now), isName)
}

func isName(f field) bool { return f.key.value == "name" }

// isIdleName reports whether n is mere words on one line. A name over several
// lines can look like steps, and one with a line end can forge a line of the log.
func isIdleName(n *node) bool {
	if !n.isScalar() || n.label != "" || hasExpression(n.value) {
		return false
	}
	_, oneLine := n.restOfLine()
	return oneLine && !strings.ContainsFunc(n.value, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) })
}
