package manifest

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"humangate/internal/meaning/walk"
)

var (
	npmSections = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}

	// npmHooks are the scripts that "npm install" runs, and one that pnpm does.
	npmHooks = []string{
		"preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare",
		"predependencies", "dependencies", "postdependencies", "pnpm:devPreinstall",
	}

	npmArchive = regexp.MustCompile(`(?i)\.(tgz|tar\.gz|tar)$`)
	npmPath    = regexp.MustCompile(`^(?:(?:file|link|portal):(.*)|(?:workspace:)?((?:[./]|~/).*))$`)
	npmAlias   = regexp.MustCompile(`^(?i:npm):(@?[^@]+)(?:@(.*))?$`)
	// npmShorthand is user/repo, which is on GitHub unless it names another forge.
	npmShorthand = regexp.MustCompile(`^((?:(?:github|gitlab|bitbucket):)?[\w-][\w.-]*/[\w.-]+)(?:$|#)`)
	// npmReference is an override that stands for the spec of a dependency.
	npmReference = regexp.MustCompile(`^\$(@[\w.-]+/)?[\w.-]+$`)
	// yarnRange is how Yarn writes a range in full. npm would take one without a sign for a package's name.
	yarnRange = regexp.MustCompile(`^npm:[~^<>=]+\d[\w.+-]*$`)
)

func readPackageJSON(content []byte) (m manifest, err error) {
	root, err := parseJSON(content)
	if err != nil {
		return m, err
	}
	m.name, m.members = root.get("name").string(), root.strings("workspaces.*", "workspaces.packages.*")
	for _, hook := range npmHooks {
		if script := root.get("scripts").get(hook); script != nil {
			m.scripts = append(m.scripts, newEntry(script.line, withArticle(show(hook)+" script"), hook, script.spell()))
		}
	}
	for _, owner := range append(root.find("pnpm.packageExtensions.*"), root) {
		for _, section := range owner.find(npmSections...) {
			if err := m.addNPMSection(section); err != nil {
				return manifest{}, err
			}
		}
	}
	// Bun's catalogs hold the specs that "catalog:" stands for.
	for _, spec := range root.find("catalog.*", "catalogs.*.*", "workspaces.catalog.*", "workspaces.catalogs.*.*") {
		m.addNPMSpec(use{line: spec.line, name: spec.key}, spec.string())
	}
	for _, overrides := range root.find("overrides", "resolutions", "pnpm.overrides") {
		m.addNPMOverrides(overrides)
	}
	if manager := root.get("packageManager"); strings.Contains(manager.string(), ":") {
		name, url, _ := strings.Cut(manager.text, "@")
		m.addSource(use{line: manager.line, name: name}.remote(url, manager.text))
	}
	return m, nil
}

func (m *manifest) addNPMSection(section *node) error {
	// Some versions of npm take a string or a list of specs here.
	if section.kind == quoted || section.kind == list && len(section.children) > 0 {
		return &walk.Error{Line: section.line, Cause: "has " + show(section.key) + " that are no object"}
	}
	for _, spec := range section.children {
		u := use{line: spec.line, name: spec.key}
		// Yarn joins name and spec with an "@", so a name could bring a spec of its own.
		if spec.kind != quoted || strings.LastIndex(spec.key, "@") > 0 || strings.Contains(spec.key, ":") {
			m.addSource(u.unknown(spec.spell()))
		} else if name := m.addNPMSpec(u, spec.text); name != "" {
			m.addDependency(spec.line, name, false)
		}
	}
	return nil
}

// addNPMOverrides reads a table in which npm nests further ones, with "." for the package itself.
func (m *manifest) addNPMOverrides(overrides *node) {
	for _, spec := range overrides.children {
		if spec.kind == quoted && !strings.HasPrefix(spec.key, commentKey) && !npmReference.MatchString(spec.text) {
			m.addNPMSpec(use{line: spec.line, name: lo.Ternary(spec.key == ".", overrides.key, spec.key), override: true}, spec.text)
		}
		m.addNPMOverrides(spec)
	}
}

// addNPMSpec adds the source of a spec, if it has one. It returns the package that is fetched, or "" for a local one.
func (m *manifest) addNPMSpec(u use, spec string) (name string) {
	if fromNPM(spec) || yarnRange.MatchString(spec) || strings.HasPrefix(spec, "catalog:") {
		return u.name
	}
	if path := npmPath.FindStringSubmatch(spec); path != nil {
		m.addSource(u.local(cmp.Or(path[1], path[2], ".")))
		return ""
	}
	if alias := npmAlias.FindStringSubmatch(spec); alias != nil && fromNPM(alias[2]) {
		// The key of an override can have a range too.
		if strings.HasPrefix(u.name+"@", alias[1]+"@") && !strings.ContainsAny(u.name[len(alias[1]):], "/>") {
			return u.name
		}
		m.addSource(u.alias(alias[1]))
		return alias[1]
	}
	switch {
	case strings.HasPrefix(spec, "workspace:"):
		return ""
	case npmArchive.MatchString(spec) && !strings.ContainsAny(spec, ":/"):
		m.addSource(u.local(spec))
		return ""
	case strings.HasPrefix(spec, "jsr:"):
		m.addSource(u.registry("jsr", spec))
	case strings.HasPrefix(spec, "patch:"):
		m.addSource(u.entry("patched", "", spec))
	case npmShorthand.MatchString(spec):
		m.addSource(u.entry("git", " at "+show(npmShorthand.FindStringSubmatch(spec)[1]), spec))
	case gitURL.MatchString(spec) || showPlace(spec) != "":
		m.addSource(u.remote(spec, spec))
	default:
		m.addSource(u.unknown(spec))
	}
	return u.name
}

// fromNPM reports whether a spec can be nothing but a range or a tag.
func fromNPM(spec string) bool {
	return !strings.ContainsAny(spec, `:/\`) && !strings.HasPrefix(spec, ".") && !npmArchive.MatchString(spec)
}
