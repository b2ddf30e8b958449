package manifest

import (
	"cmp"
	"strings"
)

var cargoSections = []string{"dependencies", "dev-dependencies", "dev_dependencies", "build-dependencies", "build_dependencies"}

func readCargo(content []byte) (m manifest, err error) {
	root, err := parseTOML(content)
	if err != nil {
		return m, err
	}
	// Cargo takes a member of the workspace only by its path, so there are no members to list.
	m.name = crateName(root.get("package").get("name").string())
	for _, owner := range append(root.find("workspace", "target.*"), root) {
		for _, section := range owner.find(cargoSections...) {
			for _, crate := range section.children {
				m.addCrate(use{line: crate.line, name: crate.key}, crate)
			}
		}
	}
	for _, crate := range root.find("patch.*.*", "replace.*") {
		m.addCrate(use{line: crate.line, name: crate.key, override: true}, crate)
	}
	return m, nil
}

func (m *manifest) addCrate(u use, crate *node) {
	name := cmp.Or(crate.get("package").string(), u.name)
	value := crate.spell("version", "features", "optional", "default-features", "default_features", "public")
	git, path, registry := crate.get("git"), crate.get("path"), crate.get("registry")
	switch indexURL := cmp.Or(crate.get("registry-index"), crate.get("registry_index")); {
	case git != nil:
		m.addSource(u.git(git.string(), value))
	case indexURL != nil:
		m.addSource(u.remote(indexURL.string(), value))
	case path != nil:
		m.addSource(u.local(cmp.Or(path.string(), ".")))
		return
	case registry != nil && registry.string() != "crates-io":
		m.addSource(u.registry(registry.string(), value))
	case crateName(name) != crateName(u.name):
		m.addSource(u.alias(name))
	case crate.get("workspace").isTrue():
		return // the workspace's manifest has the dependency
	}
	if !u.override {
		m.addDependency(u.line, crateName(name), false)
	}
}

// crateName gives one spelling to the names that crates.io takes for the same.
func crateName(name string) string { return strings.ReplaceAll(strings.ToLower(name), "_", "-") }
