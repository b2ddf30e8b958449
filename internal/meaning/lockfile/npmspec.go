package lockfile

import (
	"net/url"
	"strings"

	"humangate/internal/meaning/walk"
)

// maxWrappers is how many protocols, such as Yarn's patch:, may be wrapped around one spec.
const maxWrappers = 8

var npmRegistry = []string{"registry.npmjs.org", "registry.npmjs.com", "registry.yarnpkg.com"}

// shorthands are the protocols that stand for a host.
var shorthands = map[string]string{
	"github": gitHub, "gist": "gist.github.com", "gitlab": "gitlab.com",
	"bitbucket": "bitbucket.org", "sourcehut": "git.sr.ht", "jsr": "npm.jsr.io",
}

// locateSpec reads what npm, Yarn and Bun take after a package's name: a range, an alias, a shorthand, a URL or a path.
func locateSpec(spec string) source { return unwrap(spec, maxWrappers) }

// locateNamed reads name@spec.
func locateNamed(locator string) source { return locateSpec(specOf(locator)) }

// specOf returns what follows the name, whose scope starts with "@" too.
func specOf(locator string) string {
	locator = strings.TrimPrefix(locator, "@")
	if name, spec, ok := strings.Cut(locator, "@"); ok && !strings.Contains(name, ":") {
		return spec
	}
	return locator
}

func unwrap(spec string, wrappers int) source {
	if !strings.Contains(spec, ":") {
		return locateBare(spec)
	}
	protocol, rest, _ := strings.Cut(strings.TrimLeft(spec, " "), ":")
	if strings.HasPrefix(protocol, "http") {
		return locate(spec)
	}
	switch protocol = strings.ToLower(protocol); {
	case wrappers == 0:
		return doubt(spec)
	case shorthands[protocol] != "":
		return source{host: shorthands[protocol]}
	case protocol == "npm":
		return locateInRegistry(rest, wrappers-1)
	case protocol == "patch": // patch:name@escaped-spec#file::parameters
		escaped, _, _ := strings.Cut(rest, "#")
		if inner, err := url.PathUnescape(escaped); err == nil {
			return unwrap(specOf(inner), wrappers-1)
		}
		return doubt(spec)
	case protocol == "virtual": // virtual:hash#spec
		_, inner, _ := strings.Cut(rest, "#")
		return unwrap(inner, wrappers-1)
	case protocol == "workspace", protocol == "link", protocol == "portal", protocol == "exec", protocol == "catalog", protocol == "root":
		return locate("file:" + rest)
	case isPluginProtocol(protocol) && !strings.Contains(rest, "//"):
		return doubt(protocol) // so that only its first use is a question
	case strings.ContainsAny(protocol, "/#"):
		// Either owner/name#semver:^1, or no path at all: npm takes name@example.com/a:b for an address of git's.
		if s := locateBare(spec); s.host != "" {
			return s
		}
		return doubt(spec)
	}
	return locate(spec)
}

func isPluginProtocol(protocol string) bool {
	_, isScheme := transports[protocol]
	return !isScheme && protocol != "file" && len(protocol) > 1 && only(protocol, "-")
}

// locateBare reads a spec without a protocol: a range, a path, or owner/name on GitHub.
func locateBare(spec string) source {
	if !strings.Contains(spec, "/") && !strings.Contains(spec, `\`) {
		return source{}
	}
	repo, _, _ := strings.Cut(strings.Trim(spec, " "), "#")
	switch owner, name, _ := strings.Cut(repo, "/"); {
	case strings.IndexAny(repo, "./") == 0 || strings.HasPrefix(repo, "~/"):
		return locate(spec)
	case !only(repo, "-._/") || name == "" && repo != spec:
		return doubt(spec)
	case name == "" || strings.Contains(name, "/"):
		return source{}
	case strings.Contains(owner, "."): // no account has a dot, but a host has
		return doubt(spec)
	}
	return source{host: gitHub}
}

// locateInRegistry reads what follows "npm:". Yarn adds the archive's URL there if it is not the usual one.
func locateInRegistry(spec string, wrappers int) source {
	version, query, hasQuery := strings.Cut(spec, "::")
	if hasQuery {
		parameters, err := url.ParseQuery(query)
		switch archives := parameters["__archiveUrl"]; {
		case err != nil, len(archives) > 1:
			return doubt(spec)
		case len(archives) == 1:
			if s := locate(archives[0]); s != (source{}) {
				return s
			}
			return doubt(spec) // what is no URL may be joined to the registry's host
		}
	}
	if isPackageName(version) { // an alias without a range
		return source{}
	}
	return unwrap(specOf(version), wrappers)
}

// isPackageName is false of a name that would be read as an address once "@range" is put after it.
func isPackageName(name string) bool {
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		return only(scope, nameMarks) && only(rest, nameMarks)
	}
	return only(name, nameMarks)
}

const nameMarks = "-._~!*'()$"

// isDependencies reports whether a key holds names with their specs.
func isDependencies(key string) bool {
	return key == "dependencies" || key == "optionalDependencies" || key == "peerDependencies" || key == "devDependencies"
}

// addDependency notes one name and spec of such a key. An install fetches what they name even if no entry resolves them.
func (found *sources) addDependency(v walk.Value, depth int) {
	found.addPackage(v.Key(depth-1), v, depth)
}

// addPackage notes a spec, and a name that is none.
func (found *sources) addPackage(name string, v walk.Value, depth int) {
	if len(v.Path) == depth && !isPackageName(name) {
		found.note(doubt(name), v.Line)
	}
	found.add(v, depth, locateSpec)
}
