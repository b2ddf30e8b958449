package propose

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/govendor"
)

var (
	vendoredAnywhere = wordsOf("node_modules bower_components third_party third-party thirdparty 3rdparty")
	// What package managers leave in a folder that they fill.
	managerFile = regexp.MustCompile(`^((?:.*/)?(?:vendor|Pods))/(?:modules\.txt|autoload\.php|Manifest\.lock|vendor\.json|[^/]+/\.cargo-checksum\.json)$`)
)

// vendoredFolders returns the folders that hold other people's code.
func vendoredFolders(files []gate.Path) []string {
	// Deep in the sources, "vendor" is as likely to be about shopkeepers, so there it takes more than the name.
	managed := map[string]bool{"vendor": true}
	for _, file := range files {
		if found := managerFile.FindStringSubmatch(string(file)); found != nil {
			managed[found[1]] = true
		}
	}
	return outermost(files, func(folder string) bool {
		return managed[folder] || vendoredAnywhere.names(folder) || path.Base(folder) == "cache" && path.Base(path.Dir(folder)) == ".yarn"
	})
}

func (t tree) vendorsGo() bool { return slices.Contains(t.files, govendor.List) }

// uncheckedVendored returns the vendored folders for which p has no rule that tells an update from a hand edit.
func (s survey) uncheckedVendored(p gate.Policy) []string {
	if s.vendorsGo() && p.Allows(gate.RoutineGoVendor) {
		return lo.Without(s.vendored, strings.TrimSuffix(govendor.Folder, "/"))
	}
	return s.vendored
}
