package propose

import (
	"fmt"
	"slices"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/files"
)

var (
	pageTypes  = wordsOf("md mdx markdown rst adoc")
	imageTypes = wordsOf("png jpg jpeg gif webp")
	codeTypes  = wordsOf(`c cc cpp cxx h hpp m mm rs go zig java kt scala groovy clj cs fs swift dart py rb php pl lua r jl ex exs erl hs ml
		js jsx mjs cjs ts tsx mts cts vue svelte sh bash ps1 sql tf nix sol proto`)

	manualNames = wordsOf("doc docs documentation docs-site manual man site website")
	baseNames   = wordsOf("kb wiki knowledge knowledgebase knowledge-base knowledge_base handbook")
)

const (
	defaultBase = "kb"
	// manyPages would gate under the default policy.
	manyPages = 10
	// somePages make a folder a collection, and someCommits a habit.
	somePages, someCommits = 5, 5
)

func isPage(p gate.Path) bool { return pageTypes.ends(p) && !hasOwnRule(p) }

// hasOwnRule holds of a release note, say, or an agent's file.
func hasOwnRule(p gate.Path) bool {
	_, routine := meaning.KindOf(p)
	return routine || files.ForAgents(p)
}

// prose is the part that pages play in a repository.
type prose struct {
	pages   []gate.Path
	side    bool     // they are a side matter of the whole
	main    string   // the evidence that they are its main matter, if there is some
	bases   []base   // the folders where they are, whatever holds of the whole
	manuals []string // the folders where they describe the code
}

// base is a knowledge base: a folder whose pages are the work itself.
type base struct{ folder, evidence string }

// matters reports whether ten pages somewhere are a change that a person must see.
func (p prose) matters() bool { return p.main != "" || len(p.bases) > 0 }

func (s survey) prose() prose {
	isTest, _ := matcher(testFolders...)
	// Pages in a hidden folder, such as .github, are templates and settings.
	p := prose{pages: matching(s.own, func(name gate.Path) bool { return isPage(name) && !isTest(name) && name[0] != '.' })}
	pages, code := len(p.pages), lo.CountBy(s.own, codeTypes.ends)
	switch alone := s.pagesAlone(isPage); {
	case pages > 0 && pages >= code && (pages >= manyPages || 2*pages > len(s.own)):
		p.main = fmt.Sprintf("%s, and %s of code", cli.Count(pages, "page"), cli.Count(code, "file"))
	case alone >= someCommits && 2*alone >= len(s.history.Commits):
		p.main = fmt.Sprintf("%d of %s change only pages", alone, cli.Count(len(s.history.Commits), "commit"))
	case s.isYoung(): // no history says that the code is more than a site's theme
		p.side = 2*pages <= code
	default:
		p.side = pages < code
	}

	// The default policy knows the folder kb, and exempts the index that a new one starts with.
	if slices.ContainsFunc(matching(s.files, in(defaultBase)), isPage) {
		p.bases = append(p.bases, base{defaultBase, "its name says so"})
	}
	pagesIn, filesIn := countByFolder(p.pages), countByFolder(matching(s.own, func(name gate.Path) bool { return !imageTypes.ends(name) }))
	// A folder that holds a manual is not a collection for that.
	looseIn := countByFolder(matching(p.pages, func(name gate.Path) bool { return !slices.ContainsFunc(foldersOf(name), manualNames.names) }))
	isNamedBase := func(folder string) bool { return baseNames.names(folder) && pagesIn[folder] >= somePages }
	for _, folder := range outermost(p.pages, func(folder string) bool {
		collection := looseIn[folder] >= somePages && 2*looseIn[folder] > filesIn[folder]
		return collection || folder == defaultBase || isNamedBase(folder) || manualNames.names(folder)
	}) {
		switch alone := s.pagesAlone(in(folder)); {
		case folder == defaultBase:
		case isNamedBase(folder):
			p.bases = append(p.bases, base{folder, "its name says so"})
		case !manualNames.names(folder):
			p.bases = append(p.bases, base{folder, fmt.Sprintf("%d of its %d files are pages", pagesIn[folder], filesIn[folder])})
		case alone >= someCommits && 4*alone >= len(s.history.Commits):
			p.bases = append(p.bases, base{folder, fmt.Sprintf("%d of %s change only its pages", alone, cli.Count(len(s.history.Commits), "commit"))})
		default:
			p.manuals = append(p.manuals, folder)
			// Here even one page is enough, or the manual's patterns would make those to come light.
			for _, inner := range outermost(matching(p.pages, in(folder)), func(inner string) bool { return in(folder)(gate.Path(inner)) && baseNames.names(inner) }) {
				p.bases = append(p.bases, base{inner, "its name says so"})
			}
		}
	}
	return p
}

// pagesAlone counts the commits that change pages which match, and else only images and files that aren't counted.
func (s survey) pagesAlone(match func(gate.Path) bool) int {
	return lo.CountBy(s.history.Commits, func(c calibrate.Commit) bool {
		written := lo.Filter(c.Change.Files, func(f gate.File, _ int) bool { return f.Counted() && !imageTypes.ends(f.Path) })
		return len(written) > 0 && lo.EveryBy(written, func(f gate.File) bool { return match(f.Path) && isPage(f.Path) })
	})
}

func countByFolder(paths []gate.Path) map[string]int {
	return lo.CountValues(lo.FlatMap(paths, func(p gate.Path, _ int) []string { return foldersOf(p) }))
}
