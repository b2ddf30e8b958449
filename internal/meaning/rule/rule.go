// Package rule is what a routine rule or a guard is made of: the edits that it
// judges, the blobs that it may read, and its answer.
//
// Every text in an answer is shown as Markdown and in a terminal, so whatever
// comes out of a file goes through [Quote].
package rule

import (
	"path"
	"strings"

	"humangate/gate"
)

// Version is a file as one commit has it. The zero value is a file that is absent.
type Version struct {
	Path     gate.Path
	Mode, ID string
}

// VersionOf returns one side of a row of git's.
func VersionOf(path gate.Path, mode, id string) Version {
	if mode == "000000" {
		return Version{}
	}
	return Version{Path: path, Mode: mode, ID: id}
}

// Exists reports whether the commit has the path.
func (v Version) Exists() bool { return v.ID != "" }

// IsFile reports whether the version exists, and is no symlink or submodule.
func (v Version) IsFile() bool { return strings.HasPrefix(v.Mode, "100") }

// IsExecutable reports whether the version is a file that may be run.
func (v Version) IsExecutable() bool { return v.Mode == "100755" }

// Name returns the last part of the path, or "" of an absent file.
func (v Version) Name() string {
	_, name := path.Split(string(v.Path))
	return name
}

// Edit is what a change does to one file. The two paths of a rename differ.
type Edit struct {
	Before, After Version
	Counted       bool // neither scratch nor generated
}

// Path returns the file's last path.
func (e Edit) Path() gate.Path {
	if e.After.Exists() {
		return e.After.Path
	}
	return e.Before.Path
}

// IsMove reports whether the file was there before, and now has another path or none.
func (e Edit) IsMove() bool { return e.Before.Exists() && e.Before.Path != e.After.Path }

// IsSpecial reports whether either version is a symlink or a submodule.
func (e Edit) IsSpecial() bool {
	return e.Before.Exists() && !e.Before.IsFile() || e.After.Exists() && !e.After.IsFile()
}

// Routine is one rule of a routine kind. It is never asked about a symlink, a
// submodule, or a file that becomes executable.
type Routine struct {
	Kind gate.Routine
	// Covers goes by the path alone. It must hold of both paths of a rename.
	Covers func(gate.Path) bool
	// Judge is nil if the path is enough. Else the rule takes only a file that
	// keeps its path and its mode, and Judge gets both versions of it.
	Judge func(*Blobs, Edit) Verdict
}

// Verdict says whether an edit is routine.
type Verdict struct {
	Not  string // why it is not, to follow "is not routine, as "; empty if it is
	Pins []Pin  // it is routine only if all of these are confirmed
}

// Pin is a workflow's claim that a tag of an action's repository points to a commit.
type Pin struct {
	Repo   string // owner/name; for a reusable workflow, owner/name/path
	Tag    string
	Commit string
	Line   int
}

// Guard is one check of a guard. Several checks can share a name.
type Guard struct {
	Name gate.Guard
	// Watches picks the edits that Check gets, by paths and modes alone. Each of them is hashed.
	Watches func(Edit) bool
	// Reads picks those of them whose blobs Check may read. It is nil if there are none.
	Reads func(Edit) bool
	// Merges asks for a second check where the target has changed a file too: of the merge against the target.
	Merges bool
	// Surveys, if set, picks the target's files that Check may read through [Blobs.TargetFiles].
	Surveys func(gate.Path) bool
	// Check returns findings, each with the [Edit.Path] of one of the edits. Their Guard is filled in later.
	Check func(*Blobs, []Edit) []gate.Finding
}

// Quote shows a file's own words safely and briefly.
func Quote(words string) string {
	const most = 80
	length := 0
	for end := range words {
		if length++; length > most {
			return gate.Code(words[:end] + "…")
		}
	}
	return gate.Code(words)
}
