package gate

import (
	"fmt"
	"slices"
)

// Lines is what was found by reading a file's patch.
type Lines struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`

	// Binary is set if git takes either version for binary. The lines are still
	// counted and shown if either can be read as text.
	Binary bool `json:"binary,omitempty"`
	// TurnedBinary is set if git takes the old version for text, and the new one for binary.
	TurnedBinary bool `json:"turned_binary,omitempty"`

	Old Form `json:"old,omitzero"`
	New Form `json:"new,omitzero"`

	Hidden      bool `json:"hidden,omitempty"`        // some line has characters that would not show
	RightToLeft bool `json:"right_to_left,omitempty"` // some line may be drawn out of order
}

// Form says how a version of a file is stored. The zero value is for one that is
// absent, or is no more than its bytes.
type Form struct {
	Encoding string `json:"encoding,omitempty"` // such as "UTF-16LE", if it was decoded for the patch
	LFS      bool   `json:"lfs,omitempty"`      // it is a pointer to content in Git LFS
	Size     int64  `json:"size,omitempty"`     // of that content in bytes, as the pointer has it
}

// Telling reports whether Added and Removed are worth showing as the size of
// the file's change. Those of a pointer, or of a binary file without text, are not.
func (l Lines) Telling() bool { return !l.InLFS() && (!l.Binary || l.Added+l.Removed > 0) }

// InLFS reports whether either version is a pointer to content in Git LFS.
func (l Lines) InLFS() bool { return l.Old.LFS || l.New.LFS }

// movesSubmodule reports whether a submodule's content comes, goes or changes.
func (f File) movesSubmodule() bool {
	onlyRenamed := f.Op == Renamed && f.Lines != nil && *f.Lines == Lines{}
	return !onlyRenamed && slices.ContainsFunc(f.Rows, func(r Row) bool { return r.OldMode == modeSubmodule || r.NewMode == modeSubmodule })
}

// pointsElsewhere reports whether the file's patch only names content that git doesn't hold.
func (f File) pointsElsewhere() bool { return f.movesSubmodule() || f.Lines != nil && f.Lines.InLFS() }

// lineReasons holds c to the limit on lines. What can't be measured might be over it.
func lineReasons(p Policy, c Change) []Reason {
	if p.Lines == 0 {
		return nil
	}
	total := 0
	for _, f := range c.Files {
		if f.Counted() && f.Lines != nil {
			total += f.Lines.Added + f.Lines.Removed
		}
	}
	if total >= p.Lines {
		return []Reason{{Cause: CauseLines,
			Text: fmt.Sprintf("%s %s in counted files (limit %d)", plural(total, "line"), agree(total, "changes", "change"), p.Lines)}}
	}
	limit := " the limit of " + plural(p.Lines, "line")
	unread := c.paths(func(f File) bool { return !f.pointsElsewhere() && (f.Lines == nil || f.Lines.Binary) })
	const tooLarge, elsewhere = " binary or too large to hold to", " to content in Git LFS or a submodule, which can't be held to"
	return append(aboutPaths(CauseLines, unread, "is"+tooLarge+limit, "are"+tooLarge+limit),
		aboutPaths(CauseLines, c.paths(File.pointsElsewhere), "points"+elsewhere+limit, "point"+elsewhere+limit)...)
}
