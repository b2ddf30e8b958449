package lockfile

import (
	"bytes"

	"humangate/internal/meaning/walk"
)

// readYarn reads the format of Yarn 1, or the YAML of later versions. Each Yarn
// can read the other's, so the keys of both count in both.
func readYarn(content []byte, found *sources) error {
	visit := func(v walk.Value) {
		switch field := v.Key(1); {
		case field == "resolved":
			found.add(v, 2, locateSpec)
		case field == "resolution":
			found.add(v, 2, locateNamed)
		case isDependencies(field):
			found.addDependency(v, 3)
		}
	}
	if isYarnYAML(content) {
		return walk.YAML(content, visit, found.forget)
	}
	return walk.Yarn1(content, visit)
}

// isYarnYAML reports whether every Yarn reads the file as YAML: Yarn 1 does when its
// own parser stops at __metadata, and later ones do unless the heading says "v1".
func isYarnYAML(content []byte) bool {
	for line := range bytes.Lines(content) {
		if line = bytes.TrimRight(line, " \n"); len(line) > 0 && line[0] != '#' {
			return string(line) == "__metadata:"
		}
		if bytes.HasSuffix(bytes.ToLower(line), []byte("v1")) {
			return false
		}
	}
	return false
}
