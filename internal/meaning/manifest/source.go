package manifest

import (
	"regexp"
	"strings"
)

// use is a place in a manifest that says where a package comes from. Its methods make the entries for sources.
type use struct {
	line int
	name string // "" if the file gives none
	// override is set where the source stands in for the package in other packages' dependencies too.
	override bool
}

var gitURL = regexp.MustCompile(`(?i)^(git[+:@]|ssh:|(github|gitlab|bitbucket|gist):)|\.git($|[#@])`)

// entry words a source of a kind, such as "git", as "a git dependency `name`" and the detail. The value is all that must stay the same.
func (u use) entry(kind, detail, value string) entry {
	role := "dependency"
	if u.override {
		role = "override"
	}
	what, slot := withArticle(strings.TrimSpace(kind+" "+role)), role+" "+u.name
	if u.name == "" {
		slot += value
	} else {
		what += " " + show(u.name)
	}
	return newEntry(u.line, what+detail, slot, value)
}

func (u use) git(url, value string) entry { return u.entry("git", showPlace(url), value) }

// remote is for a URL, which may be one of git's.
func (u use) remote(url, value string) entry {
	if gitURL.MatchString(url) {
		return u.git(url, value)
	}
	return u.entry("URL", showPlace(url), value)
}

// alias is for a package of the registry under another name. Its version is as free as that of any other.
func (u use) alias(actual string) entry {
	return u.entry("alias", " for "+show(actual), "alias "+actual)
}

func (u use) registry(name, value string) entry {
	return u.entry("", " from the registry "+show(name), value)
}

func (u use) unknown(value string) entry { return u.entry("", " whose source is unclear", value) }

func (u use) local(path string) entry {
	return onDisk(u.entry("", " from a path that may lie outside the repository", path), path)
}

// index is for a place that any package may come from. One in the repository counts too, as its pages can link anywhere.
func index(line int, place, value string) entry {
	return newEntry(line, "a package index"+showPlace(place), place, value)
}

func onDisk(e entry, path string) entry {
	if !strings.Contains(path, ":") { // else it is no relative path, and may have a password
		e.path = strings.Clone(path)
	}
	return e
}

func (m *manifest) addSource(e entry) { m.sources = append(m.sources, e) }
