package files

import (
	"path"
	"strings"

	"humangate/gate"
	"humangate/internal/meaning/rule"
)

var notes = rule.Routine{Kind: gate.RoutineNotes, Covers: isNote}

// isNote reports whether a path names a changelog, or an entry that a release will move into one.
func isNote(p gate.Path) bool {
	dir, name := path.Split(string(p))
	folder, ext := path.Base(dir), path.Ext(name)
	isPrerelease := strings.HasSuffix("/"+dir, "/.changeset/pre/") // entries wait there for the final release
	return name == "CHANGELOG.md" ||
		(folder == ".changeset" || isPrerelease) && ext == ".md" ||
		folder == "changelog.d" && (ext == ".md" || ext == ".rst")
}
