package manifest

import (
	"cmp"
	"slices"
	"strings"
)

// Where a pyproject.toml has what.
var (
	pyRequirements = []string{
		"project.dependencies.*", "project.optional-dependencies.*.*", "dependency-groups.*.*", "build-system.requires.*",
		"tool.uv.dev-dependencies.*", "tool.uv.extra-build-dependencies.*.*", "tool.uv.dependency-metadata.*.requires-dist.*",
		"tool.pdm.dev-dependencies.*.*",
		"tool.hatch.envs.*.dependencies.*", "tool.hatch.envs.*.extra-dependencies.*", "tool.hatch.build.dependencies.*",
		"tool.hatch.build.hooks.*.dependencies.*", "tool.hatch.build.targets.*.dependencies.*", "tool.hatch.build.targets.*.hooks.*.dependencies.*",
	}
	pyOverrides = []string{"tool.uv.override-dependencies.*", "tool.uv.constraint-dependencies.*", "tool.uv.build-constraint-dependencies.*"}

	poetryDependencies = []string{"tool.poetry.dependencies.*", "tool.poetry.dev-dependencies.*", "tool.poetry.group.*.dependencies.*", "tool.poetry.requires-plugins.*"}

	pyMainIndexes = []string{"tool.uv.index-url", "tool.uv.pip.index-url"}
	pyIndexes     = []string{
		"tool.uv.index", "tool.uv.extra-index-url", "tool.uv.find-links", "tool.uv.pip.index", "tool.uv.pip.extra-index-url", "tool.uv.pip.find-links",
		"tool.poetry.source", "tool.pdm.source",
	}
)

func readPyproject(content []byte) (m manifest, err error) {
	root, err := parseTOML(content)
	if err != nil {
		return m, err
	}
	m.name = projectName(cmp.Or(root.strings("project.name", "tool.poetry.name")...))
	m.members = root.strings("tool.uv.workspace.members.*")
	for _, n := range root.find(pyRequirements...) {
		// Of the tables, one includes another group, and one of uv's wraps a requirement.
		if requirement := cmp.Or(n.get("requirement"), n).string(); requirement != "" {
			m.addRequirement(use{line: n.line}, strings.TrimPrefix(requirement, "-e "))
		}
	}
	for _, n := range root.find(pyOverrides...) {
		m.addRequirement(use{line: n.line, override: true}, n.string())
	}
	for _, n := range root.find("tool.pdm.resolution.overrides.*") {
		m.addPythonSources(n, true)
	}
	local := map[string]bool{}
	for _, n := range root.find("tool.uv.sources.*") {
		local[projectName(n.key)] = m.addPythonSources(n, false)
	}
	m.dependencies = slices.DeleteFunc(m.dependencies, func(d dependency) bool { return local[d.name] })
	for _, n := range root.find(poetryDependencies...) {
		if name := projectName(n.key); name != "python" && !m.addPythonSources(n, false) {
			m.addDependency(n.line, name, false)
		}
	}
	m.addPythonIndexes(root)
	return m, nil
}

// addPythonSources reads what Poetry, uv or PDM says of one package: a version, a table
// or a list of tables. It reports whether the package always comes from the disk.
func (m *manifest) addPythonSources(n *node, override bool) (local bool) {
	local = len(n.items()) > 0
	for _, source := range n.items() {
		u := use{line: source.line, name: projectName(n.key), override: override}
		value := source.spell("version", "extras", "optional", "python", "platform", "markers", "marker", "allow-prereleases", "develop", "editable")
		path, registry := cmp.Or(source.get("path"), source.get("file")), cmp.Or(source.get("index"), source.get("source"))
		// Where uv's marker doesn't hold, the package comes from the index.
		local = local && (path != nil || source.get("workspace").isTrue()) && source.get("marker") == nil
		switch {
		case source.get("git") != nil:
			m.addSource(u.git(source.get("git").string(), value))
		case source.get("url") != nil:
			m.addSource(u.remote(source.get("url").string(), value))
		case strings.ContainsAny(source.string(), ":/"):
			m.addSource(u.remote(source.text, value))
		case path != nil:
			m.addSource(u.local(cmp.Or(path.string(), ".")))
		// Poetry keeps the name PyPI for that index. uv does not.
		case registry != nil && (registry.key == "index" || !strings.EqualFold(registry.string(), "pypi")):
			m.addSource(u.registry(registry.string(), value))
		}
	}
	return local
}

func (m *manifest) addPythonIndexes(root *node) {
	for _, n := range root.find(pyMainIndexes...) {
		m.addMainIndex(n.line, n.string())
	}
	for _, all := range root.find(pyIndexes...) {
		for _, n := range all.items() {
			// All of its settings count, since they decide which packages it may serve.
			if url := cmp.Or(n.get("url"), n).string(); url != "" {
				m.addSource(index(n.line, url, all.key+n.spell()))
			}
		}
	}
}
