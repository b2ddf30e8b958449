package govendor

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"humangate/internal/meaning/rule"
)

// list is what one version of [List] says.
type list struct {
	versions map[string]string // of each module that has packages, with its replacement
	modules  map[string]string // of each package
}

// A list of 2 MiB has some 40,000 packages.
var lists = rule.Reader[list]{Name: "vendor/modules.txt", Most: 2 << 20, Read: parse}

// lineError is a line that "go mod vendor" would not write.
type lineError struct {
	line  int
	fault string
}

func (e lineError) Error() string {
	return fmt.Sprintf("can't be read, as line %d %s", e.line, e.fault)
}

// inOldVersion keeps a reader from looking for a faulty line in the new version.
func inOldVersion(err error) error {
	if e, ok := errors.AsType[lineError](err); ok {
		return lineError{e.line, "of its old version " + e.fault}
	}
	return err
}

// parse refuses the lines that the go command would pass over, and those that contradict another.
func parse(content []byte) (list, error) {
	l := list{versions: map[string]string{}, modules: map[string]string{}}
	var mod, version string
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		number++
		fault := ""
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "##": // such as "## explicit", which changes no file
		case len(words) > 2 && strings.HasPrefix(line, "# ") && isVersion(words[2:]):
			mod, version = words[1], strings.Join(words[2:], " ")
		case len(words) == 1 && module.CheckImportPath(words[0]) == nil:
			fault = l.add(words[0], mod, version)
		default:
			fault = "is neither a module nor a package"
		}
		if fault != "" {
			return list{}, lineError{number, fault}
		}
	}
	return l, nil
}

// isVersion reports whether words are a version, a replacement, or both.
func isVersion(words []string) bool {
	if semver.IsValid(words[0]) {
		words = words[1:]
	}
	return len(words) == 0 || len(words) > 1 && words[0] == "=>"
}

// add lists a package, or says what is wrong with it.
func (l list) add(pkg, mod, version string) (fault string) {
	switch {
	case !strings.HasPrefix(pkg+"/", mod+"/"):
		return "lists a package outside its module"
	case l.modules[pkg] != "":
		return "lists a package again"
	case l.versions[mod] != "" && l.versions[mod] != version:
		return "takes a package from a second version of its module"
	}
	l.modules[pkg], l.versions[mod] = mod, version
	return ""
}
