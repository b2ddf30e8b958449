package propose

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

// kind is a sort of file that carries no decision of its own.
type kind string

const (
	lockFile  kind = "lock file"
	vendored  kind = "vendored code"
	built     kind = "build output"
	snapshot  kind = "test snapshots"
	changelog kind = "changelog"
)

// toolNames are names that only a tool, or a firm habit, gives to a file.
var toolNames = []struct {
	kind     kind
	patterns string
}{
	{lockFile, `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock go.sum go.work.sum
		Cargo.lock poetry.lock uv.lock pdm.lock Pipfile.lock Gemfile.lock composer.lock flake.lock mix.lock pubspec.lock
		Podfile.lock Package.resolved packages.lock.json gradle.lockfile`},
	{vendored, `node_modules/ /.yarn/cache/`},
	{built, `*.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2_grpc.py zz_generated*.go *.g.dart *.freezed.dart *.min.js *.min.css *.js.map *.css.map`},
	{snapshot, `__snapshots__/ *.snap *.golden *.ambr`},
	{changelog, `CHANGELOG.md CHANGELOG.rst CHANGES.md CHANGES.rst /CHANGELOG /.changeset/*.md`},
}

// folderNames are names that people also give to code they write, so each needs
// more evidence. For the telling ones, changing in bulk is enough.
var folderNames = map[string]struct {
	kind    kind
	telling bool
}{
	"vendor": {vendored, true}, "third_party": {vendored, true}, "third-party": {vendored, true}, "Pods": {vendored, false},
	"dist": {built, true}, "generated": {built, true}, "__generated__": {built, true}, "_site": {built, true},
	"build": {built, false}, "out": {built, false}, "gen": {built, false},
	"snapshots": {snapshot, true},
}

var (
	// What package managers leave in a folder that they fill.
	managerFile = regexp.MustCompile(`^(?:modules\.txt|autoload\.php|Manifest\.lock|vendor\.json|[^/]+/\.cargo-checksum\.json)$`)
	// Minified files, source maps, compiled code, and bundles named by their hash.
	builtFile = regexp.MustCompile(`\.min\.(?:js|css)$|\.(?:map|wasm|class|pyc|o)$|[.-][0-9a-f]{8,}\.\w+$`)
	// A date or a number is no hash.
	numbered = regexp.MustCompile(`[.-][0-9]{8,}\.\w+$`)
	globSign = regexp.MustCompile(`[*?\[\\]`)
)

// finding is a pattern that may deserve an exemption.
type finding struct {
	pattern  gate.Pattern
	kind     kind
	evidence string
	refusal  string // why it is not proposed, if it isn't
}

// survey holds what evidence is drawn from.
type survey struct {
	files   []gate.Path       // at the tip
	history calibrate.History // under the default policy
}

// findings looks at folders first, so that names inside an exempt one need no line of their own.
func (s survey) findings() (found []finding) {
	s.files = slices.DeleteFunc(slices.Clone(s.files), func(name gate.Path) bool {
		p := s.history.Policy
		return p.Scratch.Match(name) || p.Generated.Match(name) || p.Protected.Match(name)
	})
	consider := func(text string, k kind, proof func([]gate.Path, use) string) {
		pattern, err := gate.ParsePattern(text)
		if err != nil {
			return // no policy could name it, so it stays counted
		}
		matches := exempting(pattern).Match
		files := slices.DeleteFunc(slices.Clone(s.files), func(name gate.Path) bool { return !matches(name) })
		if len(files) == 0 {
			return
		}
		f := s.weigh(pattern, k, files, proof)
		if found = append(found, f); f.refusal == "" {
			s.files = slices.DeleteFunc(s.files, matches)
		}
	}
	for _, folder := range s.folders() {
		consider("/"+globSign.ReplaceAllString(folder, `\$0`)+"/", folderNames[path.Base(folder)].kind,
			func(files []gate.Path, u use) string { return s.folderProof(folder, files, u) })
	}
	for _, group := range toolNames {
		for text := range strings.FieldsSeq(group.patterns) {
			consider(s.narrowed(text), group.kind, func([]gate.Path, use) string { return "known by its name" })
		}
	}
	return found
}

// exempting returns the policy's lines for a pattern. One for files would also
// take in a folder of that name, with whatever anyone puts there.
func exempting(pattern gate.Pattern) gate.Patterns {
	if strings.HasSuffix(pattern.String(), "/") {
		return gate.Patterns{pattern}
	}
	notFolders, _ := gate.ParsePattern("!" + pattern.String() + "/") // as valid as pattern is
	return gate.Patterns{pattern, notFolders}
}

// narrowed ties a name to the top of the repository if it occurs only there.
func (s survey) narrowed(name string) string {
	if strings.ContainsAny(name, "*/") || slices.ContainsFunc(s.files, func(p gate.Path) bool { return strings.HasSuffix(string(p), "/"+name) }) {
		return name
	}
	return "/" + name
}

// folders returns the outermost folders that have one of folderNames.
func (s survey) folders() []string {
	folders := map[string]bool{}
	for _, file := range s.files {
		names := strings.Split(path.Dir(string(file)), "/")
		if i := slices.IndexFunc(names, func(name string) bool { return folderNames[name].kind != "" }); i >= 0 {
			folders[strings.Join(names[:i+1], "/")] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}

// use is how the history has changed the counted files that a pattern matches.
type use struct {
	batches []int // how many in each commit that has any, in ascending order
	gates   int   // the commits among them that reach the threshold
}

func (s survey) useOf(pattern gate.Pattern) (u use) {
	lines := exempting(pattern)
	for _, c := range s.history.Commits {
		n := lo.CountBy(c.Change.Files, func(f gate.File) bool { return f.Class == gate.Ordinary && lines.Match(f.Path) })
		if n == 0 {
			continue
		}
		if u.batches = append(u.batches, n); c.Has(gate.CauseThreshold) {
			u.gates++
		}
	}
	slices.Sort(u.batches)
	return u
}

func (s survey) weigh(pattern gate.Pattern, k kind, files []gate.Path, proof func([]gate.Path, use) string) finding {
	u := s.useOf(pattern)
	f := finding{pattern: pattern, kind: k, evidence: proof(files, u)}
	switch {
	case f.evidence == "":
		f.refusal = "nothing but its name says so"
	case u.gates == 0 && k != lockFile && k != changelog:
		f.refusal = "it had no part in a gate" // so any number of files would go unread for no gain
	case len(s.history.Commits) > 0:
		f.evidence += fmt.Sprintf("; in %s, %d over the threshold", cli.Count(len(u.batches), "commit"), u.gates)
	}
	return f
}

// folderProof says what shows that a tool fills the folder, or "" if nothing does.
func (s survey) folderProof(folder string, files []gate.Path, u use) string {
	const enoughCommits = 3
	name, builtFiles := folderNames[path.Base(folder)], 0
	for _, file := range files {
		inside := strings.TrimPrefix(string(file), folder+"/")
		if name.kind == vendored && managerFile.MatchString(inside) {
			return "a package manager keeps " + gate.Path(inside).String() + " there"
		}
		if builtFile.MatchString(inside) && !numbered.MatchString(inside) {
			builtFiles++
		}
	}
	// Deep in the sources, "vendor" is as likely to be about shopkeepers.
	telling := name.telling && (name.kind != vendored || !strings.Contains(folder, "/"))
	switch {
	case name.kind == built && 5*builtFiles >= 4*len(files):
		return fmt.Sprintf("%d of %s are compiled or minified", builtFiles, cli.Count(len(files), "file"))
	case telling && len(u.batches) >= enoughCommits && u.batches[len(u.batches)/4] >= s.history.Policy.Threshold:
		return fmt.Sprintf("changes in bulk, typically %s at once", cli.Count(u.batches[len(u.batches)/2], "file"))
	}
	return ""
}
