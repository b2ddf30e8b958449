package lockfile

import (
	"strings"

	"humangate/internal/meaning/walk"
)

// readNPM reads both halves of npm's lock file, since an old npm goes by the one and a new npm by the other.
func readNPM(content []byte, found *sources) error {
	// Only a later key may tell that packages/a is a link's folder, and no repository on GitHub.
	bare, links := map[int]walk.Value{}, map[int]bool{}
	err := walk.JSON(content, func(v walk.Value) {
		switch field := v.Key(2); {
		case v.Key(0) == "dependencies":
			addNestedNPM(v, found)
		case v.Key(0) != "packages":
			if v.LastKey() == "resolved" { // in a layout that is not known
				found.add(v, len(v.Path), locate)
			}
		case field == "link" && v.Text == "true":
			links[v.Path[1].Index] = true
		case field == "resolved" && len(v.Path) == 3 && !strings.Contains(v.Text, ":"):
			bare[v.Path[1].Index] = walk.Value{Text: v.Text, Line: v.Line}
		case field == "resolved":
			found.add(v, 3, locateSpec)
		case isDependencies(field) && len(v.Path) > 3:
			found.addDependency(v, 4)
		case field == "name" || field == "version":
			addUnresolvedNPM(v, found)
		}
	})
	for entry, v := range bare {
		if links[entry] {
			found.add(v, 0, locate)
		} else {
			found.add(v, 0, locateSpec)
		}
	}
	return err
}

// addUnresolvedNPM looks at an installed package's name and version. Without "resolved", npm fetches name@version, whatever that is.
func addUnresolvedNPM(v walk.Value, found *sources) {
	if len(v.Path) > 3 {
		found.add(v, 3, locateSpec)
		return
	}
	_, folder, installed := strings.Cut(v.Key(1), "node_modules/")
	switch {
	case !installed:
	case strings.Contains(folder, ":"):
		found.note(doubt(folder), v.Line)
	case v.Key(2) == "version":
		found.add(v, 3, locateSpec)
	case !isPackageName(v.Text):
		found.note(doubt(v.Text), v.Line)
	}
}

// addNestedNPM reads lockfileVersion 1, where each package has its own "dependencies".
func addNestedNPM(v walk.Value, found *sources) {
	field := 2
	for v.Key(field) == "dependencies" {
		field += 2
	}
	switch v.Key(field) {
	case "version", "resolved":
		found.addPackage(v.Key(field-1), v, field+1)
	case "requires":
		found.addDependency(v, field+2)
	}
}
