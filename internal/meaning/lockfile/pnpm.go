package lockfile

import (
	"strings"

	"humangate/internal/meaning/lockfile/walk"
)

// readPNPM reads each "resolution". One of a runtime, such as Node.js, has a resolution for each platform inside it.
func readPNPM(content []byte, found *sources) error {
	entry := "" // the last one whose key was read
	return walk.YAML(content, func(v walk.Value) {
		if v.Key(2) != "resolution" {
			return
		}
		if entry != v.Key(1) {
			if spec := specOf(v.Key(1)); strings.HasPrefix(spec, "http") { // an archive's URL is its version too
				found.add(walk.Value{Text: spec, Line: v.Line}, 0, locate)
			}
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
