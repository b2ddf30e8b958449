package reading

import (
	"cmp"
	"slices"

	"humangate/gate"
)

// Group is files that need a look about equally. Its text is a heading.
type Group string

// The groups, in the order in which they are read.
const (
	Findings  Group = "With findings"
	Protected Group = "Protected and deleted"
	Source    Group = "Source and tests"
	Docs      Group = "Docs"
	Scratch   Group = "Scratch"
	Generated Group = "Generated"
)

var groups = []Group{Findings, Protected, Source, Docs, Scratch, Generated}

// Section is the files of one group.
type Section struct {
	Group Group
	Files []gate.File
}

// Order sorts c's files as far as that takes no content. [Make] keeps its groups, and
// within each moves what is repeated behind what is unique. No section is empty.
func Order(c gate.Change) []Section {
	var sections []Section
	for _, s := range arrange(c) {
		sections = append(sections, Section{s.group, slices.Concat(s.units...)})
	}
	return sections
}

// A unit is a file, and after it the tests of that file.
type unit = []gate.File

type arranged struct {
	group Group
	units []unit
}

func arrange(c gate.Change) []arranged {
	var found gate.Change
	byGroup := map[Group][]gate.File{}
	for _, f := range c.Files {
		if group := groupOf(f); group == Findings {
			found.Files = append(found.Files, f)
		} else {
			byGroup[group] = append(byGroup[group], f)
		}
	}
	for _, files := range byGroup {
		slices.SortFunc(files, func(a, b gate.File) int { return cmp.Compare(a.Path, b.Path) })
	}
	byGroup[Findings] = found.InOrder()

	var sections []arranged
	for _, group := range groups {
		files := byGroup[group]
		if len(files) == 0 {
			continue
		}
		units := slices.Collect(slices.Chunk(files, 1))
		if group == Source {
			units = withTests(files)
		}
		slices.SortStableFunc(units, func(a, b unit) int { return cmp.Compare(standingOf(a[0]), standingOf(b[0])) })
		sections = append(sections, arranged{group, units})
	}
	return sections
}

func groupOf(f gate.File) Group {
	switch {
	case len(f.Findings) > 0:
		return Findings
	case f.Class == gate.Generated:
		return Generated
	case f.Class == gate.Scratch:
		return Scratch
	case f.StillProtected(), f.Op == gate.Deleted && f.Routine == "":
		return Protected
	case isDoc(f.Path):
		return Docs
	}
	return Source
}

// standing orders the files of one group.
type standing int

const (
	weighty standing = iota // protected, or with findings
	plain
	slight // routine or light
)

func standingOf(f gate.File) standing {
	switch {
	case len(f.Findings) > 0, f.StillProtected():
		return weighty
	case f.Routine != "", f.Light:
		return slight
	}
	return plain
}
