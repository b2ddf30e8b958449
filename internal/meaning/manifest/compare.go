package manifest

import (
	"cmp"
	"slices"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/walk"
)

// findNew returns the check of a guard that trips on the entries which a manifest didn't have.
//
// A file that has moved had none: where it lies decides whether it is ever
// installed, and what its relative paths mean. Nor had one that can't be read.
func findNew(entriesOf func(manifest, rule.Version) []entry) func(*rule.Blobs, []rule.Edit) []gate.Finding {
	return func(b *rule.Blobs, edits []rule.Edit) (findings []gate.Finding) {
		for _, e := range edits {
			f := formatOf(e.After.Path)
			after, err := f.Of(b, e.After)
			if err != nil {
				findings = append(findings, walk.Finding(e.Path(), err))
				continue
			}
			entries := entriesOf(after, e.After)
			var old []entry
			if len(entries) > 0 && e.Before.Path == e.After.Path {
				if before, err := f.Of(b, e.Before); err == nil {
					old = entriesOf(before, e.Before)
				}
			}
			findings = append(findings, describeNew(e, old, entries)...)
		}
		return findings
	}
}

func describeNew(e rule.Edit, before, after []entry) (findings []gate.Finding) {
	seen, slots := map[digest]bool{}, map[digest]bool{}
	for _, old := range before {
		seen[old.id], slots[old.slot] = true, true
	}
	for _, it := range after {
		if seen[it.id] {
			continue
		}
		seen[it.id] = true
		text := "adds " + it.what
		if slots[it.slot] {
			_, noun, _ := strings.Cut(it.what, " ")
			text = "changes the " + noun
		} else if e.IsMove() {
			text = "is moved here with " + it.what
		}
		findings = append(findings, gate.Finding{Path: e.Path(), Line: it.line, Text: text})
	}
	return byLine(findings)
}

func byLine(findings []gate.Finding) []gate.Finding {
	slices.SortStableFunc(findings, func(a, b gate.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}
