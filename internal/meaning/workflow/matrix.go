package workflow

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"humangate/internal/meaning/rule"
)

// A matrix has no names to go by, and an IPv4 address has the form of a version.
func isAddress(s string) bool {
	_, err := netip.ParseAddr(s)
	return err == nil
}

func isMatrixVersion(n *node) bool { return n.isScalar() && isVersion(n.value) && !isAddress(n.value) }

// matrixValue allows a dotted version to rise, unless a condition would then no longer hold.
func (c *comparison) matrixValue(p pair) error {
	if p.was.value == p.now.value {
		return p.unchanged()
	}
	if err := p.raises(func(s string) bool { return isDottedVersion(s) && !isAddress(s) }); err != nil {
		return err
	}
	if line, tested := c.testedFor()[p.was.value]; tested && c.inAxis[p.was.value] == 0 {
		return p.errorf("replaces %s in the matrix, which line %d still tests for", rule.Quote(p.was.value), line)
	}
	return nil
}

var dottedWord = regexp.MustCompile(`v?\d+(\.[\dx]+)+`)

// versionsTestedFor returns the versions that stand on a line with a value of
// the matrix, as in "if: matrix.python == '3.9'", each with such a line.
func versionsTestedFor(t text) map[string]int {
	lines := map[string]int{}
	for i, line := range slices.Backward(t.lines()) {
		if strings.Contains(line, "matrix.") || strings.Contains(line, "matrix[") {
			for _, version := range dottedWord.FindAllString(line, -1) {
				lines[version] = i + 1
			}
		}
	}
	return lines
}

// axis allows a list of a matrix to gain versions, or else to raise those that it has.
func (c *comparison) axis(p pair) error {
	if len(p.now.items) > len(p.was.items) && slices.ContainsFunc(p.was.items, isMatrixVersion) {
		return gainsVersions(p)
	}
	c.inAxis = map[string]int{}
	defer func() { c.inAxis = nil }()
	for _, n := range p.now.items {
		c.inAxis[n.value]++
	}
	if err := c.list(p); err != nil {
		return err
	}
	for i, n := range p.now.items {
		if old := p.was.items[i]; n.value != old.value && c.inAxis[n.value] > 1 {
			return p.item(i, old, n).errorf("replaces %s with a version that the matrix already has", rule.Quote(old.value))
		}
	}
	return nil
}

// gainsVersions requires the old entries in their order, and versions between them.
func gainsVersions(p pair) error {
	kept := 0
	for i, n := range p.now.items {
		if kept < len(p.was.items) {
			if old := p.was.items[kept]; old.isScalar() && n.isScalar() && old.label == n.label && sameScalar(old, n) {
				kept++
				continue
			}
		}
		gained := p.item(i, nil, n)
		if !isMatrixVersion(n) || n.label != "" {
			return gained.added(n.line)
		}
		if err := gained.checkQuotes(); err != nil {
			return err
		}
	}
	if kept < len(p.was.items) {
		return p.item(kept, p.was.items[kept], nil).removed(p.was.items[kept].line)
	}
	return nil
}
