package lockfile

import (
	"strings"

	"humangate/internal/meaning/walk"
)

// readPNPM reads each "resolution", and URLs that stand for one.
// The resolution of a runtime, such as Node.js, has one for each platform inside it.
func readPNPM(content []byte, found *sources) error {
	entry := "" // the last one whose key was read
	return walk.YAML(content, func(v walk.Value) {
		if v.Key(2) != "resolution" {
			if key := v.LastKey(); key == "version" || key == "tarball" {
				found.addArchive(v.Text, v.Line)
			}
			return
		}
		if entry != v.Key(1) {
			found.addArchive(v.Key(1), v.Line)
		}
		entry = v.Key(1)
		for n := 3; n < len(v.Path); n++ {
			switch v.Key(n) {
			case "tarball", "repo", "url", "registry":
				found.add(v, n+1, locate)
				return
			}
		}
	}, func() {
		entry = ""
		found.forget()
	})
}

// addArchive notes a version, or name@version, that is an archive's URL.
func (found *sources) addArchive(version string, line int) {
	if spec := specOf(version); strings.HasPrefix(spec, "http:") || strings.HasPrefix(spec, "https:") {
		found.add(walk.Value{Text: spec, Line: line}, 0, locate)
	}
}
