package lockfile

import "humangate/internal/meaning/walk"

// readPoetry reads each package's source, and its dependencies on a repository or a URL. A package from PyPI has no source.
func readPoetry(content []byte, found *sources) error {
	return walk.TOML(content, func(v walk.Value) {
		switch field := v.Key(1); {
		case v.Key(0) != "package":
		case (field == "source" || field == "files") && v.Key(2) == "url":
			found.add(v, 3, locate)
		case field == "dependencies" && (v.Key(3) == "git" || v.Key(3) == "url"):
			found.add(v, 4, locate)
		}
	})
}
