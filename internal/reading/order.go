package reading

import "humangate/gate"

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

// Section is the files of one group.
type Section struct {
	Group Group
	Files []gate.File
}

// Order sorts c's files as far as that takes no content. [Make] keeps its groups, and
// within each moves what is repeated behind what is unique.
func Order(c gate.Change) []Section {
	return []Section{{Source, c.InOrder()}}
}
