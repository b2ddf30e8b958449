package manifest

import "testing"

func TestPyprojectSources(t *testing.T) {
	const (
		list              = " = [\n  'b>=1',\n  'A[x] @ https://example.com/a.whl ; os_name == \"nt\"',\n]"
		dependency, index = "3: adds a URL dependency `a` at `example.com`", "1: adds a package index at `example.com`"
		explicit          = "[[tool.uv.index]]\nurl = 'https://example.com'\nexplicit = true"
	)
	checkEdits(t, dependencySources, "pyproject.toml", []edit{
		{"dependencies", "", "project.dependencies" + list, dependency},
		{"an extra", "", "project.optional-dependencies.x" + list, dependency},
		{"a group", "", "dependency-groups.x" + list, dependency},
		{"the build", "", "build-system.requires" + list, dependency},
		{"Hatch", "", "tool.hatch.envs.x.dependencies" + list, dependency},
		{"an override", "", "tool.uv.override-dependencies" + list, "3: adds a URL override `a` at `example.com`"},
		{"PDM", "", "tool.pdm.dev-dependencies.x = ['-e git+https://example.com/a#egg=a']", "1: adds a git dependency `a` at `example.com`"},
		{"PDM's override", "", "tool.pdm.resolution.overrides.a = 'https://example.com/a.whl'", "1: adds a URL override `a` at `example.com`"},
		{"Poetry's git", "", "[tool.poetry.group.x.dependencies]\na = [\n{version = '1'},\n{git = 'b'}]", "4: adds a git dependency `a`"},
		{"Poetry's source", "", "tool.poetry.dependencies.a = {version = '1', source = 'b'}", "1: adds a dependency `a` from the registry `b`"},
		{"Poetry's index", "", "[[tool.poetry.source]]\nname = 'b'\nurl = 'https://example.com'", index},
		{"uv's URL", "", "\n[tool.uv.sources]\na = {url = 'https://example.com/a.whl'}", dependency},
		{"uv's registry", "", "tool.uv.sources.a.index = 'pypi'", "1: adds a dependency `a` from the registry `pypi`"},
		{"uv's path", "", "tool.uv.sources.a.path = '../a'", "1: adds a dependency `a` " + outside},
		{"uv's ref", "tool.uv.sources.a = {git = 'b', tag = '1'}", "tool.uv.sources.a = {git = 'b', tag = '2'}", "1: changes the git dependency `a`"},
		{"uv's index", explicit, explicit + "\n[tool.uv.pip]\nindex-url = 'https://example.com/b'", "5: adds a package index at `example.com`"},
		{"uv's links", "", "tool.uv.find-links = ['https://example.com']", index},
		{"an index serves more", explicit, "[[tool.uv.index]]\nurl = 'https://example.com'", "1: changes the package index at `example.com`"},
		{"harmless", "", lines(
			"project.urls.home = 'https://example.com'",
			"project.dependencies = ['a (>=1, <2)', 'b @ {root:uri}/b', 'c @ file:///${PROJECT_ROOT}/c']",
			"dependency-groups.x = [{include-group = 'y'}]",
			"tool.uv.sources = {a.workspace = true, b.path = 'b'}",
			"tool.uv.index-url = 'https://pypi.org/simple/'",
			"tool.poetry.dependencies = {python = '^3.9', a = {version = '1', source = 'PyPI'}}",
			"tool.poetry.source = [{name = 'PyPI'}]",
		), ""},
	})
}
