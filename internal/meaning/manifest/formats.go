package manifest

import (
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"
	"golang.org/x/text/cases"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/walk"
)

// The limits of every manifest.
const (
	maxBytes   = 2 << 20
	maxEntries = 10_000 // dependencies and sources, which are remembered
)

var errTooManyEntries = &walk.Error{Cause: fmt.Sprintf("has more than %d dependencies and sources", maxEntries)}

// format is one kind of manifest.
type format struct {
	registry string                   // formats with the same one share their names of packages
	matches  func(folded string) bool // gets a path that has been through [fold]
	rule.Reader[manifest]
}

var (
	npmFormat = newFormat("package.json", "npm", named("package.json"), readPackageJSON)

	formats = []*format{
		npmFormat,
		newFormat("Cargo.toml", "crates.io", named("cargo.toml"), readCargo),
		newFormat("pyproject.toml", "PyPI", named("pyproject.toml"), readPyproject),
		newFormat("requirements.txt", "PyPI", isRequirements, readRequirements),
		newFormat("go.mod", "Go", named("go.mod"), readGoMod),
	}
)

func newFormat(name, registry string, matches func(string) bool, read func([]byte) (manifest, error)) *format {
	return &format{registry, matches, rule.Reader[manifest]{Name: "manifest " + name, Most: maxBytes, Read: func(content []byte) (manifest, error) {
		m, err := read(content)
		if len(m.dependencies)+len(m.sources) > maxEntries {
			return manifest{}, errTooManyEntries
		}
		return m, err
	}}}
}

func named(name string) func(string) bool {
	return func(folded string) bool { return path.Base(folded) == name }
}

// formatOf returns the format of the file at a path, or nil if it is no manifest.
func formatOf(p gate.Path) *format {
	folded := fold(p)
	f, _ := lo.Find(formats, func(f *format) bool { return f.matches(folded) })
	return f
}

// leavesManifest reports whether an edit adds or changes a manifest. An absent version has no path.
func leavesManifest(e rule.Edit) bool { return formatOf(e.After.Path) != nil }

// fold gives one spelling to the paths that a file system which ignores case takes for the same.
func fold(p gate.Path) string {
	if strings.ContainsFunc(string(p), func(r rune) bool { return r >= utf8.RuneSelf }) {
		return cases.Fold().String(string(p))
	}
	return strings.ToLower(string(p))
}

// folderOf returns the folder that a manifest's relative paths start from.
func folderOf(v rule.Version) string { return path.Dir(string(v.Path)) }
