package manifest

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/walk"
)

// Only so many of a change's workspace globs are tried, of at most so many stars, since a glob can be slow to match.
const (
	maxGlobs     = 200
	maxGlobStars = 4
)

// newDependencies finds the direct dependencies that no manifest of the repository had.
var newDependencies = rule.Guard{
	Name:    gate.GuardNewDependencies,
	Watches: leavesManifest,
	Reads:   leavesManifest,
	Merges:  true,
	Surveys: isOwnManifest,
	Check:   findNewDependencies,
}

// isOwnManifest leaves out the manifests of other projects' code, whose dependencies nobody here has chosen.
func isOwnManifest(p gate.Path) bool {
	return formatOf(p) != nil && !strings.Contains("/"+string(p), "/node_modules/") && !strings.Contains("/"+string(p), "/vendor/")
}

// file is a manifest in its place.
type file struct {
	manifest
	rule.Version
	registry string
}

func readFile(b *rule.Blobs, v rule.Version) (file, error) {
	f := formatOf(v.Path)
	m, err := f.Of(b, v)
	return file{m, v, f.registry}, err
}

// readable returns those of the manifests that can be read. The others vouch for no dependency.
func readable(b *rule.Blobs, all []rule.Version) []file {
	return lo.FilterMap(all, func(v rule.Version, _ int) (file, bool) {
		f, err := readFile(b, v)
		return f, err == nil
	})
}

// packages is a set of names, each with its registry.
type packages map[[2]string]bool

func (p packages) add(f file, name string)      { p[[2]string{f.registry, name}] = true }
func (p packages) has(f file, name string) bool { return p[[2]string{f.registry, name}] }

// learn adds the packages that the files describe or depend on.
func (p packages) learn(files []file) {
	for _, f := range files {
		p.add(f, f.name)
		for _, d := range f.dependencies {
			p.add(f, d.name)
		}
	}
}

// lacks returns the direct dependencies of f that are not in the set.
func (p packages) lacks(f file) []dependency {
	return lo.Filter(f.dependencies, func(d dependency, _ int) bool { return !d.indirect && !p.has(f, d.name) })
}

func findNewDependencies(b *rule.Blobs, edits []rule.Edit) (findings []gate.Finding) {
	var changed []file
	known := packages{}
	for _, e := range edits {
		if after, err := readFile(b, e.After); err != nil {
			findings = append(findings, walk.Finding(e.Path(), err))
		} else {
			changed = append(changed, after)
		}
		if e.Before.Path == e.After.Path {
			known.learn(readable(b, []rule.Version{e.Before}))
		}
	}
	if !slices.ContainsFunc(changed, func(f file) bool { return len(known.lacks(f)) > 0 }) {
		return findings
	}

	listed, err := b.TargetFiles(isOwnManifest)
	target := readable(b, listed)
	known.learn(target)
	for _, f := range workspaceMembers(changed, target) {
		known.add(f, f.name)
	}
	text := ", which no manifest of the repository had"
	if err != nil || len(target) < len(listed) {
		text = ", which no manifest that can be read had"
	}
	for _, f := range changed {
		added := lo.UniqBy(known.lacks(f), func(d dependency) string { return d.name })
		findings = append(findings, byLine(lo.Map(added, func(d dependency, _ int) gate.Finding {
			return gate.Finding{Path: f.Path, Line: d.line, Text: "adds the dependency " + show(d.name) + text}
		}))...)
	}
	return findings
}

// workspaceMembers returns the changed manifests that a workspace lists. Any
// other could take a public package's name just to make it look familiar.
func workspaceMembers(changed, target []file) []file {
	type glob struct{ registry, root, pattern string }
	var globs []glob
	for _, root := range slices.Concat(changed, target) {
		for _, pattern := range root.members {
			if len(globs) < maxGlobs && strings.Count(pattern, "*") <= maxGlobStars && strings.Count(pattern, "{") <= 1 {
				globs = append(globs, glob{root.registry, strings.TrimSuffix(string(root.Path), root.Name()), path.Clean(pattern)})
			}
		}
	}
	return lo.Filter(changed, func(f file, _ int) bool {
		return slices.ContainsFunc(globs, func(g glob) bool {
			folder, below := strings.CutPrefix(folderOf(f.Version), g.root)
			return below && g.registry == f.registry && doublestar.MatchUnvalidated(g.pattern, folder)
		})
	})
}
