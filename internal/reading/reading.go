// Package reading plans the reading of a change: in which order its files come, and which
// edits repeat and so are shown once. The card, the page and the terminal all draw a [Plan].
//
// Every added or removed line of the patches is in a file's [File.Shown], or belongs to a
// [Fold] among the plan's items. The package is pure, and its text is the author's: it may hold any bytes.
package reading

import (
	"humangate/gate"
)

// Plan is a change in the order in which to read it.
type Plan struct {
	Items []Item
}

// Item is a file or a fold. Each file of the change is one item.
type Item struct {
	Group Group
	File  *File
	Fold  *Fold
}

// File is one file's part in a plan.
type File struct {
	gate.File
	Missing bool     // its patch was not given, so nothing of it is shown or folded
	Header  []string // git's lines above the hunks
	Lines   []Line   // its whole diff

	// Shown is Lines less what folds show. A folded edit near one of the file's own leaves a line of kind [Folded].
	Shown []Line
	Folds []int // the numbers of the folds that it has
	// Repeats says that folds show all that there is to see of it, so that naming it is enough.
	Repeats bool
	// Differs says how it departs from the files that it otherwise resembles, or is empty.
	Differs string
}

// Fold is an edit that several files have.
type Fold struct {
	Number int     // from 1, in the order of the plan
	Lines  []Line  // the edit, with the context that it has at the first place
	Places []Place // in the order of the plan; a file may have several
}

// Place is where a file has a fold's edit.
type Place struct {
	Path     gate.Path
	Old, New int // the line numbers at which it starts
}

// Options change a plan.
type Options struct {
	Full bool // nothing is folded
}
