package manifest

import "testing"

func TestCargoSources(t *testing.T) {
	const (
		git                  = "a = { git = 'https://github.com/b/c' }"
		dependency, override = "2: adds a git dependency `a` at `github.com/b/c`", "2: adds a git override `a` at `github.com/b/c`"
	)
	crate := func(keys string) string { return "[dependencies]\na = { " + keys + " }" }
	checkEdits(t, dependencySources, "app/Cargo.toml", []edit{
		{"git", "", "[dependencies]\n" + git, dependency},
		{"dev", "", "[dev-dependencies]\n" + git, dependency},
		{"the old spelling", "", "[build_dependencies]\n" + git, dependency},
		{"a target", "", "[target.'cfg(unix)'.build-dependencies]\n" + git, dependency},
		{"the workspace", "", "[workspace.dependencies]\n" + git, dependency},
		{"a table", "", "\n[dependencies.a]\n\"g\\u0069t\" = 'https://github.com/b/c'", dependency},
		{"a dotted key", "", "\ndependencies.a.git = 'https://github.com/b/c'", dependency},
		{"a patch", "[dependencies]\n" + git, "[patch.crates-io]\n" + git, override},
		{"replace", "", "[replace]\n'a:1.0.0' = { git = 'b' }", "2: adds a git override `a:1.0.0`"},
		{"a rename", "", crate("package = 'b', version = '1'"), "2: adds an alias dependency `a` for `b`"},
		{"a registry", "", crate("registry = 'b'"), "2: adds a dependency `a` from the registry `b`"},
		{"an index", "", crate("registry-index = 'https://example.com'"), "2: adds a URL dependency `a` at `example.com`"},
		{"outside", "", crate("path = '../../a'"), "2: adds a dependency `a` " + outside},
		{"another ref", crate("git = 'b'"), crate("git = 'b', rev = 'c'"), "2: changes the git dependency `a`"},
		{"more features", crate("git = 'b', tag = 'c'"), crate("tag = 'c', git = 'b', features = ['d']"), ""},
		{"a renamed crate's version", crate("package = 'b', version = '1'"), crate("package = 'b', version = '2'"), ""},
		{"a renamed path", "", crate("package = 'b', path = '../b'"), ""},
		{"crates.io by name", "", crate("package = 'A', registry = 'crates-io'"), ""},
		{"a crate named git", "", "[dependencies]\ngit = '1'\n[package.metadata.dependencies]\n" + git, ""},
	})
}
