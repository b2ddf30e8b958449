package reading

import (
	"path"
	"slices"
	"strings"

	"humangate/gate"
)

// What a path says of its file. That only ever decides a place in the order.

var (
	docEndings = []string{".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc", ".rdoc", ".pod", ".org", ".textile"}
	docFolders = []string{"doc", "docs", "documentation", "man"}
	// docAssets are docs when they are in a folder of docs.
	docAssets = []string{".txt", ".html", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".1"}
	docNames  = []string{"readme", "changelog", "changes", "history", "news", "authors", "contributors", "contributing", "license", "licence", "copying", "notice"}

	testFolders = []string{"test", "tests", "__tests__", "__test__", "spec", "specs"}
	dataFolders = []string{"testdata", "fixtures", "__fixtures__", "__snapshots__"}
	// treeFolders are left out when the folder of a test is compared with that of its source.
	treeFolders  = slices.Concat(testFolders, []string{"__snapshots__", "src", "lib", "app", "main", "unit"})
	testSuffixes = []string{"_test", "_tests", "_spec", "_unittest", "-test", "-spec", ".test", ".tests", ".spec", ".test-d", ".cy", "Test", "Tests", "Spec", "IT"}
	testPrefixes = []string{"test_", "test-", "spec_"}
)

func within(p gate.Path, folders []string) bool {
	for folder := range strings.SplitSeq(path.Dir(string(p)), "/") {
		if slices.Contains(folders, strings.ToLower(folder)) {
			return true
		}
	}
	return false
}

func isDoc(p gate.Path) bool {
	name := strings.ToLower(path.Base(string(p)))
	ending := path.Ext(name)
	return (slices.Contains(docEndings, ending) || slices.Contains(docNames, strings.TrimSuffix(name, ".txt")) ||
		slices.Contains(docAssets, ending) && within(p, docFolders)) && !within(p, dataFolders)
}

// subject returns the name, without ending, of what the file is or tests.
func subject(p gate.Path) (name string, isTest bool) {
	name = strings.TrimSuffix(path.Base(string(p)), ".snap")
	name = strings.TrimSuffix(name, path.Ext(name))
	for _, suffix := range testSuffixes {
		if rest, ok := strings.CutSuffix(name, suffix); ok && rest != "" {
			return rest, true
		}
	}
	for _, prefix := range testPrefixes {
		if rest, ok := strings.CutPrefix(name, prefix); ok && rest != "" {
			return rest, true
		}
	}
	return name, within(p, testFolders)
}

// likeness is something that a test may have in common with its source.
type likeness struct {
	closeness            int
	folder, name, ending string
}

// likenesses lists what a file's partner may share with it, the most telling first: the folder,
// the folder but for trees such as src and tests, the last folder of that, or just the name.
func likenesses(p gate.Path, name string) []likeness {
	folder, ending := path.Dir(string(p)), path.Ext(string(p))
	mirrored := path.Join(slices.DeleteFunc(strings.Split(strings.ToLower(folder), "/"), func(part string) bool {
		return part == "." || slices.Contains(treeFolders, part)
	})...)
	name = strings.TrimLeft(strings.ToLower(name), "_")
	return []likeness{
		{0, folder, name, ending}, {1, mirrored, name, ending}, {2, folder, name, ""}, {3, mirrored, name, ""},
		{4, path.Base(mirrored), name, ending}, {5, "", name, ending},
	}
}

// withTests puts each test behind its source, and the tests that have none among files at the end.
func withTests(files []gate.File) []unit {
	if !slices.ContainsFunc(files, func(f gate.File) bool { _, isTest := subject(f.Path); return isTest }) {
		return slices.Collect(slices.Chunk(files, 1))
	}
	var units, alone []unit
	var tests []gate.File
	sources := map[likeness]int{}
	for _, f := range files {
		name, isTest := subject(f.Path)
		if isTest {
			tests = append(tests, f)
			continue
		}
		for _, like := range likenesses(f.Path, name) {
			if _, taken := sources[like]; !taken {
				sources[like] = len(units)
			}
		}
		units = append(units, unit{f})
	}
	for _, f := range tests {
		name, _ := subject(f.Path)
		likes := likenesses(f.Path, name)
		if i := slices.IndexFunc(likes, func(like likeness) bool { _, ok := sources[like]; return ok }); i >= 0 {
			units[sources[likes[i]]] = append(units[sources[likes[i]]], f)
		} else {
			alone = append(alone, unit{f})
		}
	}
	return append(units, alone...)
}
