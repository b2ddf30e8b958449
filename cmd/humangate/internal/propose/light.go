package propose

import (
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/gate"
)

// The usual places and names of tests, and of the data that tests compare with.
var (
	testFolders = strings.Fields("test/ tests/ Tests/ __tests__/ __mocks__/ *.Tests/ testdata/ __fixtures__/ __snapshots__/")
	testNames   = strings.Fields("*_test.go *.test.* *.spec.* test_*.py *_test.py *_spec.rb *_test.rb *_test.cc *_test.exs *_test.dart")
	testResults = strings.Fields("*.snap *.golden *.ambr")
)

// testsByLanguage has where each language's tools look for tests, for a repository that has none yet.
var testsByLanguage = []struct {
	types    words
	patterns string
}{
	{wordsOf("go"), "*_test.go testdata/"},
	{wordsOf("py"), "tests/ test_*.py"},
	{wordsOf("js jsx mjs cjs ts tsx mts cts"), "test/ tests/ __tests__/ *.test.* *.spec.*"},
	{wordsOf("rs php"), "tests/"},
	{wordsOf("c cc cpp cxx"), "test/ tests/"},
	{wordsOf("java kt scala dart ex"), "test/"},
	{wordsOf("rb"), "test/ *_spec.rb"},
	{wordsOf("cs"), "*.Tests/"},
	{wordsOf("swift"), "Tests/"},
}

// futureTests returns the usual patterns for tests of that code.
func futureTests(code []gate.Path) (entries []entry) {
	for _, language := range testsByLanguage {
		if file, ok := lo.Find(code, language.types.ends); ok {
			for pattern := range strings.FieldsSeq(language.patterns) {
				entries = append(entries, entry{pattern, "tests: none yet; usual for code such as " + file.String()})
			}
		}
	}
	return lo.UniqBy(entries, func(e entry) string { return e.name })
}

// light returns the patterns for the repository's tests and, where it is a side
// matter, for its prose. It names the places of that prose, so that pages anywhere else keep their weight.
func (s survey) light(p prose) (entries []entry) {
	if len(p.bases) > maxFolders || len(s.vendored) > maxFolders {
		return nil // they could not all be excepted
	}
	inBase := inAny(lo.Map(p.bases, func(b base, _ int) string { return b.folder }))
	rest := matching(s.own, func(name gate.Path) bool { return !inBase(name) && !hasOwnRule(name) })
	add := func(what string, patterns []string, fits func([]gate.Path) bool) {
		for _, pattern := range patterns {
			match, ok := matcher(pattern)
			if !ok {
				continue
			}
			if files := matching(rest, match); len(files) > 0 && fits(files) {
				evidence := s.seen(len(files), func(name gate.Path) bool { return match(name) && !hasOwnRule(name) })
				entries = append(entries, entry{pattern, what + ": " + evidence})
				rest = slices.DeleteFunc(rest, match)
			}
		}
	}
	always := func([]gate.Path) bool { return true }
	add("tests", testFolders, func(files []gate.Path) bool { return !lo.EveryBy(files, isPage) })
	add("tests", testNames, func(files []gate.Path) bool { return slices.ContainsFunc(files, codeTypes.ends) })
	if len(entries) == 0 && s.isYoung() {
		entries = futureTests(rest)
	}
	add("test snapshots", testResults, always)
	if p.side {
		for _, place := range manualPlaces(p.manuals) {
			if inside, ok := matcher(place); ok {
				add("docs", byType(place+"**/", matching(rest, inside), pageTypes, imageTypes), always)
			}
		}
		add("docs", lo.Uniq(lo.FilterMap(p.pages, func(page gate.Path, _ int) (string, bool) {
			name := path.Base(string(page))
			return name, strings.EqualFold(name, "README."+extension(page))
		})), always)
		add("docs", byType("/", p.pages, pageTypes), func(files []gate.Path) bool { return len(files) < manyPages })
	}
	if len(entries) == 0 {
		return nil
	}
	if p.main != "" {
		for _, pattern := range byType("!", p.pages, pageTypes) {
			entries = append(entries, entry{pattern, "prose is the main matter here: " + p.main})
		}
	}
	for _, b := range p.bases {
		entries = append(entries, exception(b.folder, "a knowledge base: "+b.evidence))
	}
	for _, folder := range s.vendored {
		entries = append(entries, exception(folder, "vendored code"))
	}
	return entries
}

// manualPlaces returns a pattern for each folder or, where each of many packages has one, for each name.
func manualPlaces(folders []string) []string {
	const many = 10
	return lo.UniqMap(folders, func(folder string, _ int) string {
		return lo.Ternary(len(folders) < many, folderPattern(folder), "**/"+path.Base(folder)+"/")
	})
}

// byType returns a pattern for each of those extensions that one of files has.
func byType(prefix string, files []gate.Path, types ...words) []string {
	patterns := lo.Uniq(lo.FilterMap(files, func(p gate.Path, _ int) (string, bool) {
		return prefix + "*." + extension(p), slices.ContainsFunc(types, func(w words) bool { return w.ends(p) })
	}))
	slices.Sort(patterns)
	return patterns
}
