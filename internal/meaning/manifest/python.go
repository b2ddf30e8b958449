package manifest

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	pythonName    = `([A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\])?\s*`
	pythonVersion = `(?:[<>=!~]=?=?\s*[\w.*+!-]+\s*,?\s*)*`
)

var (
	// The two forms of PEP 508, without a marker.
	byVersion = regexp.MustCompile(`^` + pythonName + `(?:` + pythonVersion + `|\(\s*` + pythonVersion + `\))$`)
	byURL     = regexp.MustCompile(`^` + pythonName + `@\s*(\S+)$`)

	// A URL can have a ";" of its own, so its marker comes after a space too.
	urlMarker     = regexp.MustCompile(`\s;|;\s`)
	eggName       = regexp.MustCompile(`[#&]egg=([\w.-]+)`)
	pythonArchive = regexp.MustCompile(`(?i)\.(whl|zip|tar|tgz|tbz|txz|tlz|tar\.\w+)$`)
	// projectRoot is how PDM, Hatch and pip begin a URL that is relative to the project.
	projectRoot = regexp.MustCompile(`^(file:///\$\{PROJECT_ROOT\}|\{root:uri\})(/|$)|^file:`)
	separators  = regexp.MustCompile(`[-_.]+`)
)

// projectName gives one spelling to the names that PyPI takes for the same.
func projectName(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

// addRequirement reads a requirement of PEP 508, or the bare URL or path that pip takes for one.
func (m *manifest) addRequirement(u use, requirement string) {
	if name := m.addRequirementSource(u, strings.TrimSpace(requirement)); name != "" {
		m.addDependency(u.line, name, u.override)
	}
}

// addRequirementSource returns the package that is fetched, or "" if it is local or has no name.
func (m *manifest) addRequirementSource(u use, requirement string) (name string) {
	plain, _, _ := strings.Cut(requirement, ";")
	if parts := byVersion.FindStringSubmatch(strings.TrimSpace(plain)); parts != nil && !pythonArchive.MatchString(parts[1]) {
		return projectName(parts[1])
	}
	place := strings.TrimSpace(urlMarker.Split(requirement, 2)[0])
	if parts := byURL.FindStringSubmatch(place); parts != nil && !strings.HasPrefix(place, "git@") {
		u.name, place = projectName(parts[1]), parts[2]
	} else if egg := eggName.FindStringSubmatch(place); egg != nil {
		u.name = projectName(egg[1])
	}
	switch path := projectRoot.ReplaceAllString(place, ""); {
	case path != place, looksLikePath(place):
		m.addSource(u.local(cmp.Or(path, ".")))
		return ""
	case strings.Contains(place, "://") || gitURL.MatchString(place):
		m.addSource(u.remote(place, place))
	default:
		m.addSource(u.unknown(requirement))
	}
	return u.name
}

func looksLikePath(place string) bool {
	return !strings.ContainsAny(place, ":@ \t") && (strings.HasPrefix(place, ".") || strings.ContainsAny(place, `/\`) || pythonArchive.MatchString(place))
}

// addMainIndex adds the index that takes the place of PyPI, unless it is PyPI.
func (m *manifest) addMainIndex(line int, url string) {
	if !isPyPI(url) {
		m.addSource(index(line, url, "main"))
	}
}

func isPyPI(url string) bool { return strings.TrimSuffix(url, "/") == "https://pypi.org/simple" }
