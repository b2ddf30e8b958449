package lockfile

import (
	"strings"

	"humangate/internal/meaning/walk"
)

// readBun reads bun.lock. Each package is a list: name@spec, the archive's URL if it
// is from a registry, an object with its dependencies, and a hash.
func readBun(content []byte, found *sources) error {
	return walk.JSONC(content, func(v walk.Value) {
		switch section, depth := v.Key(0), len(v.Path); {
		case section == "workspaces" && isDependencies(v.Key(2)):
			found.addDependency(v, 4)
		case section != "packages":
		case isDependencies(v.Key(3)):
			found.addDependency(v, 5)
		case depth == 3 && v.Path[2].Index == 0:
			found.add(v, 3, locateBun)
		case depth == 3 && v.Path[2].Index == 1:
			found.add(v, 3, locate)
		}
	})
}

// locateBun differs from npm in one thing: vendor/a.tgz is a file, and no repository on GitHub.
func locateBun(locator string) source {
	spec := specOf(locator)
	if !strings.Contains(spec, ":") && (strings.HasSuffix(spec, ".tgz") || strings.HasSuffix(spec, ".tar.gz")) && !strings.Contains(spec, "#") {
		return locate(spec)
	}
	return locateSpec(spec)
}
