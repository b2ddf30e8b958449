package gate

import (
	"cmp"
	"slices"

	"github.com/dustin/go-humanize"
)

// Marks returns what a reader should know of the file beyond its path and
// operation, such as "protected" or "symlink". Its [File.Warnings] are among them.
func (f File) Marks() []string {
	marks := f.cautions()
	switch {
	case len(f.Findings) > 0: // it weighs less all the same, but must not look harmless
	case f.Routine != "":
		marks = append(marks, "routine")
	case f.Light:
		marks = append(marks, "light")
	}
	return marks
}

// cautions returns the marks that call for a closer look.
func (f File) cautions() []string {
	var marks []string
	for _, finding := range f.Findings {
		if mark := "guard " + string(finding.Guard); !slices.Contains(marks, mark) {
			marks = append(marks, mark)
		}
	}
	if f.StillProtected() {
		marks = append(marks, "protected")
	}
	if f.Stale {
		marks = append(marks, "removed from the target")
	}
	before, after := f.Rows[len(f.Rows)-1].OldMode, f.Rows[0].NewMode
	switch {
	case after == modeSymlink || after == modeAbsent && before == modeSymlink:
		marks = append(marks, "symlink")
	case after == modeSubmodule || after == modeAbsent && before == modeSubmodule:
		marks = append(marks, "submodule")
	case after == modeExecutable && before != after:
		marks = append(marks, "executable")
	}
	if before != after && before != modeAbsent && after != modeAbsent {
		marks = append(marks, "mode "+before+" → "+after)
	}
	l := f.linesOrNone()
	if l.Binary && !l.TurnedBinary {
		marks = append(marks, "binary")
	}
	marks = append(append(marks, f.Warnings()...), f.formMarks()...)
	if l.RightToLeft || HasRightToLeft(string(f.Path+f.From)) {
		marks = append(marks, "right-to-left text")
	}
	return marks
}

// Warnings returns those of the file's marks that suggest that something is being hidden.
func (f File) Warnings() []string {
	var warnings []string
	l := f.linesOrNone()
	if l.TurnedBinary {
		warnings = append(warnings, "turned binary")
	}
	if f.Path.hasHidden() || f.From.hasHidden() {
		warnings = append(warnings, "hidden characters in its name")
	}
	if l.Hidden {
		warnings = append(warnings, "hidden characters")
	}
	return warnings
}

func (f File) linesOrNone() Lines { return *cmp.Or(f.Lines, &Lines{}) }

// formMarks says how the file is stored, and how it was if that has changed.
func (f File) formMarks() []string {
	var marks []string
	l := f.linesOrNone()
	add := func(when string, form Form) {
		if form.LFS {
			marks = append(marks, when+humanize.IBytes(uint64(form.Size))+" in Git LFS")
		} else if form.Encoding != "" {
			marks = append(marks, when+form.Encoding)
		}
	}
	if f.Op == Added || f.Op == Deleted || l.Old == l.New {
		add("", cmp.Or(l.New, l.Old))
	} else {
		add("was ", l.Old)
		add("now ", l.New)
	}
	return marks
}
