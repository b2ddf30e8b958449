package propose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
	"humangate/internal/meaning"
)

var (
	// Names that only a tool gives to a file.
	builtNames = strings.Fields(`*.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2_grpc.py zz_generated*.go *.g.dart *.freezed.dart
		*.min.js *.min.css *.js.map *.css.map`)
	// People also give these names to code that they write, so each needs more
	// evidence. For the telling ones, changing in bulk is enough.
	tellingFolders = wordsOf("dist generated __generated__ _site")
	vagueFolders   = wordsOf("build out gen")

	// Minified files, source maps, and bundles named by their hash.
	builtFile = regexp.MustCompile(`\.min\.(?:js|css)$|\.map$|[.-][0-9a-f]{8,}\.\w+$`)
	// A date or a number is no hash.
	numbered = regexp.MustCompile(`[.-][0-9]{8,}\.\w+$`)
	// What the guard "binaries" is there to find, and would not see in an exempt file.
	compiledTypes = wordsOf("wasm class jar war pyc o a so dylib dll exe node bin zip gz tgz whl")
	plainType     = regexp.MustCompile(`^\w+$`)
)

// candidate is a pattern that may stand for build output.
type candidate struct {
	entry
	match   func(gate.Path) bool
	refusal string // why it is not proposed, if it isn't
}

func (c candidate) accepted() bool { return c.refusal == "" }

// notFolders returns the line that must follow a pattern for files, which would
// also take in a folder of that name with whatever anyone puts there.
func notFolders(pattern string) string { return "!" + pattern + "/" }

// built finds the build output, by a history that was replayed with the guards.
// It looks at folders first, so that names inside an exempt one need no line of their own.
func (s survey) built() (found []candidate) {
	rest := matching(s.own, func(p gate.Path) bool {
		_, unmarked := s.marked[p] // the attribute has the last word
		return !unmarked && !s.history.Policy.Protected.Match(p)
	})
	taken := map[gate.Path]bool{}
	consider := func(pattern, proof string, among []gate.Path) {
		match, ok := matcher(pattern, notFolders(pattern))
		if !ok {
			return // no policy could name it, so it stays counted
		}
		files := matching(among, func(p gate.Path) bool { return !taken[p] && match(p) })
		if len(files) == 0 {
			return
		}
		found = append(found, candidate{entry{pattern, proof + "; " + s.seen(len(files), match)}, match, s.objection(files, match)})
		for _, p := range files {
			taken[p] = true
		}
	}
	for _, folder := range outermost(rest, func(folder string) bool { return tellingFolders.names(folder) || vagueFolders.names(folder) }) {
		files := matching(rest, in(folder))
		proof := s.folderProof(folder, files)
		if proof == "" {
			found = append(found, candidate{entry{name: folderPattern(folder)}, in(folder), "only its name says so"})
			continue
		}
		// By type, so that no manifest, script or executable is exempt for being put there.
		for _, ext := range slices.Sorted(maps.Keys(lo.CountValuesBy(files, extension))) {
			if plainType.MatchString(ext) {
				consider(folderPattern(folder)+"**/*."+ext, proof, files)
			}
		}
	}
	for _, name := range builtNames {
		consider(name, "known by its name", rest)
	}
	s.refuseIdle(found)
	if len(s.vendored) > maxFolders || lo.CountBy(found, candidate.accepted) > maxFolders {
		for i := range found {
			found[i].refusal = cmp.Or(found[i].refusal, "the policy would have to name too many folders")
		}
	}
	return found
}

// objection says why files must stay counted, whatever wrote them.
func (s survey) objection(files []gate.Path, match func(gate.Path) bool) string {
	if p, ok := lo.Find(files, func(p gate.Path) bool { return compiledTypes.ends(p) || meaning.Guarded(s.history.Policy, p) }); ok {
		return "a guard reads " + p.String()
	}
	changed, isVendored := false, inAny(s.vendored)
	for _, c := range s.history.Commits {
		for _, f := range c.Change.Files {
			if !f.Counted() || !match(f.Path) || isVendored(f.Path) {
				continue
			}
			if len(f.Findings) > 0 {
				return "a guard has tripped on " + f.Path.String()
			}
			changed = true
		}
	}
	return lo.Ternary(changed, "", "the history shows no change to it")
}

// folderProof says what shows that a tool fills the folder, or "" if nothing does.
func (s survey) folderProof(folder string, files []gate.Path) string {
	const enoughCommits = 3
	built := lo.CountBy(files, func(p gate.Path) bool {
		return compiledTypes.ends(p) || builtFile.MatchString(string(p)) && !numbered.MatchString(string(p))
	})
	if 5*built >= 4*len(files) {
		return "the folder's files are compiled or minified"
	}
	var batches []int // how many of its files each commit changes, if any
	inside := in(folder)
	for _, c := range s.history.Commits {
		if n := lo.CountBy(c.Change.Files, func(f gate.File) bool { return f.Counted() && inside(f.Path) }); n > 0 {
			batches = append(batches, n)
		}
	}
	slices.Sort(batches)
	if tellingFolders.names(folder) && len(batches) >= enoughCommits && batches[len(batches)/4] >= s.history.Policy.Threshold {
		return fmt.Sprintf("the folder changes in bulk, typically %s at once", cli.Count(batches[len(batches)/2], "file"))
	}
	return ""
}

// refuseIdle refuses each candidate without which as many commits would pass:
// any number of its files would go unread, for no gain.
func (s survey) refuseIdle(found []candidate) {
	const kept = -1
	isVendored := inAny(s.vendored)
	var large []map[int][]gate.File // the files of each commit that gates for its size alone, by candidate
	for _, c := range s.history.Commits {
		if len(c.Reasons) == 1 && c.Has(gate.CauseThreshold) {
			large = append(large, lo.GroupBy(c.Change.Files, func(f gate.File) int {
				if isVendored(f.Path) {
					return kept
				}
				return slices.IndexFunc(found, func(c candidate) bool { return c.accepted() && c.match(f.Path) })
			}))
		}
	}
	passes := func(groups map[int][]gate.File, counted int) bool {
		var rest gate.Change
		for i, files := range groups {
			if i == kept || i == counted || !found[i].accepted() {
				rest.Files = append(rest.Files, files...)
			}
		}
		return rest.Weight() < s.history.Policy.Threshold
	}
	for i := range found {
		needs := func(groups map[int][]gate.File) bool {
			return groups[i] != nil && passes(groups, kept) && !passes(groups, i)
		}
		if found[i].accepted() && !slices.ContainsFunc(large, needs) {
			found[i].refusal = "exempting it would have spared no gate"
		}
	}
}
