package meaning

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"humangate/config"
	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

const everything = `
routine: [workflows, lockfiles, notes, versions, go-vendor]
light: [tests/, "*.md"]
guards: [agent-files, install-scripts, dependency-sources, binaries, removed-tests, huge-files]
`

const absent = "000000"

// scene is a change under a policy, and a repository in memory.
type scene struct {
	ruletest.Store
	t      *testing.T
	policy gate.Policy
	rows   []gate.Row
	moved  map[gate.Path]rule.Version
	from   map[gate.Path]gate.Path

	merged string // what every merge gives; empty is a conflict
	doubt  string // the answer about every pin
	asked  [][]rule.Pin
}

func newScene(t *testing.T, policy string) *scene {
	t.Helper()
	p, err := config.ParsePolicy([]byte(policy))
	if err != nil {
		t.Fatal(err)
	}
	return &scene{t: t, policy: p, moved: map[gate.Path]rule.Version{}, from: map[gate.Path]gate.Path{}}
}

func (s *scene) Merge(all []Sides) []string {
	if s.merged == "" {
		return make([]string, len(all))
	}
	return slices.Repeat([]string{s.File("", s.merged).ID}, len(all))
}

func (s *scene) Confirm(pins []rule.Pin) []string {
	s.asked = append(s.asked, pins)
	return slices.Repeat([]string{s.doubt}, len(pins))
}

// edit adds a row, and returns it for its modes to be changed. An empty version is absent.
func (s *scene) edit(path gate.Path, before, after string) *gate.Row {
	e := s.Edit(path, before, after)
	s.rows = append(s.rows, gate.Row{Path: path, OldID: e.Before.ID, NewID: e.After.ID,
		OldMode: cmp.Or(e.Before.Mode, absent), NewMode: cmp.Or(e.After.Mode, absent)})
	return &s.rows[len(s.rows)-1]
}

func (s *scene) rename(from, to gate.Path) {
	s.edit(from, "text", "")
	s.edit(to, "", "text")
	s.from[to] = from
}

func (s *scene) question() Question {
	return Question{Policy: s.policy, Change: gate.Classify(s.policy, s.rows, nil, nil).Pair(s.from), Moved: s.moved}
}

func (s *scene) judge() gate.Change { return s.question().Judge(s, rule.NewMemory(100)) }

// want checks what each file came out as, in order of the paths.
func (s *scene) want(want ...string) {
	s.t.Helper()
	var got []string
	for _, f := range s.judge().Files {
		words := []string{string(f.Path), string(f.Routine)}
		if f.Light {
			words = append(words, "light")
		}
		for _, finding := range f.Findings {
			words = append(words, "!"+string(finding.Guard))
		}
		got = append(got, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func flow(uses string) string {
	return "on: push\njobs:\n  test:\n    steps:\n      - uses: " + uses + "\n"
}

func TestEveryNameThatAPolicyCanListHasARule(t *testing.T) {
	t.Parallel()
	for _, name := range gate.Guards() {
		if !slices.ContainsFunc(guards, func(g rule.Guard) bool { return g.Name == name }) {
			t.Errorf("the guard %s checks nothing", name)
		}
	}
	for _, kind := range gate.Routines() {
		if kind != gate.RoutineGoVendor && !slices.ContainsFunc(routines, func(r rule.Routine) bool { return r.Kind == kind }) {
			t.Errorf("the kind %s has no rule", kind)
		}
	}
}

func TestOnlyWhatThePolicyListsApplies(t *testing.T) {
	t.Parallel()
	s := newScene(t, "routine: [notes]\nguards: [binaries]")
	s.edit("AGENTS.md", "a", "b")
	s.edit("CHANGELOG.md", "a", "b")
	s.edit("go.sum", "a", "b")
	s.edit("vendor/a/a.go", "a", "b")
	s.want("AGENTS.md", "CHANGELOG.md notes", "go.sum", "vendor/a/a.go")
}

func TestWhatIsNeverRoutineOrLight(t *testing.T) {
	t.Parallel()
	s := newScene(t, "routine: [lockfiles]\nlight: [tests/, '*.md']\nrules: [{name: r, paths: [/ruled/]}]")
	s.edit("CLAUDE.md", "a", "b")
	s.edit("a/go.sum", "a", "b").NewMode = "120000"
	s.edit("b/go.sum", "a", "b").OldMode = "120000"
	s.edit("c/go.sum", "", "b").NewMode = "100755"
	s.rename("main.go", "d/go.sum")
	s.edit("go.sum", "a", "b")
	s.edit("ruled/a.md", "a", "b")
	s.edit("ruled/go.sum", "a", "b")
	s.edit("tests/deleted", "a", "")
	s.edit("tests/edited", "a", "b")
	s.edit("tests/executable", "", "b").NewMode = "100755"
	s.rename("src/moved", "tests/moved in")
	s.rename("tests/old", "tests/renamed")
	s.edit("tests/submodule", "", "b").NewMode = "160000"
	s.edit("work/a.md", "a", "b")
	s.want("CLAUDE.md", "a/go.sum", "b/go.sum", "c/go.sum", "d/go.sum", "go.sum lockfiles", "ruled/a.md", "ruled/go.sum",
		"tests/deleted", "tests/edited light", "tests/executable", "tests/moved in", "tests/renamed light", "tests/submodule", "work/a.md")
}

func TestAWorkflowIsRoutineOnlyWhereItStays(t *testing.T) {
	t.Parallel()
	s := newScene(t, everything)
	s.edit(".github/workflows/added.yml", "", flow("a/b@v2"))
	s.edit(".github/workflows/bumped.yml", flow("a/b@v1"), flow("a/b@v2"))
	s.edit(".github/workflows/deleted.yml", flow("a/b@v1"), "")
	s.edit(".github/workflows/mode.yml", flow("a/b@v1"), flow("a/b@v2")).OldMode = "100755"
	s.rename(".github/workflows/old.yml", ".github/workflows/renamed.yml")
	var got []string
	for _, f := range s.judge().Files {
		got = append(got, f.NotRoutine+string(f.Routine))
	}
	if want := []string{"it is added", "workflows", "it is deleted", "its mode changes", "it is renamed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFileThatTheTargetChangedTooIsJudgedAsMerged(t *testing.T) {
	t.Parallel()
	const name = ".github/workflows/ci.yml"
	for about, c := range map[string]struct{ target, merged, want string }{
		"still a bump":  {"# new\n" + flow("a/b@v1"), "# new\n" + flow("a/b@v2"), name + " workflows"},
		"the same edit": {flow("a/b@v2"), "", name + " workflows"},
		"lands lower":   {flow("a/b@v3"), flow("a/b@v2"), name},
		"a conflict":    {flow("a/b@v3"), "", name},
	} {
		t.Run(about, func(t *testing.T) {
			s := newScene(t, everything)
			s.edit(name, flow("a/b@v1"), flow("a/b@v2"))
			s.moved[name], s.merged = s.File(name, c.target), c.merged
			s.want(c.want)
		})
	}
}

func TestWithSeveralMergeBasesNoMergeIsGuessed(t *testing.T) {
	t.Parallel()
	s := newScene(t, "routine: [lockfiles]")
	s.edit("go.sum", "a", "c")
	s.moved["go.sum"], s.merged = s.File("go.sum", "b"), "d"
	q := s.question()
	for bases, want := range map[int]gate.Routine{1: gate.RoutineLockfiles, 2: ""} {
		q.Change.Bases = make([]string, bases)
		if got := q.Judge(s, rule.NewMemory(1)).Files[0].Routine; got != want {
			t.Errorf("with %d bases: got %q, want %q", bases, got, want)
		}
	}
}

func TestAGuardSeesWhatOnlyTheMergeWouldDo(t *testing.T) {
	t.Parallel()
	s := newScene(t, everything)
	s.edit("package.json", `{"notes": {}}`, `{"notes": {"postinstall": "x"}}`)
	s.want("package.json")
	s.moved["package.json"], s.merged = s.File("package.json", `{"scripts": {}}`), `{"scripts": {"postinstall": "x"}}`
	s.want("package.json !install-scripts")
}

func TestPinsAreConfirmedOnceAndTogether(t *testing.T) {
	t.Parallel()
	pinned := func(n int) string { return flow(fmt.Sprintf("a/b@%040d # v2.%d", n+1, n)) }
	s := newScene(t, everything)
	s.edit(".github/workflows/a.yml", flow("a/b@v1"), pinned(0))
	s.edit(".github/workflows/b.yml", flow("a/b@v1"), "\n"+pinned(0))
	s.want(".github/workflows/a.yml workflows", ".github/workflows/b.yml workflows")
	if len(s.asked) != 1 || len(s.asked[0]) != 1 {
		t.Errorf("asked %v", s.asked)
	}

	s.doubt = "it is down"
	if f := s.judge().Files[1]; f.Routine != "" || !strings.Contains(f.NotRoutine, "line 6") || !strings.Contains(f.NotRoutine, s.doubt) {
		t.Errorf("an unconfirmed pin gives %q, %q", f.Routine, f.NotRoutine)
	}

	s.doubt, s.asked = "", nil
	for n := range maxPins {
		s.edit(gate.Path(fmt.Sprintf(".github/workflows/%d.yml", n)), flow("a/b@v1"), pinned(n+1))
	}
	if c := s.judge(); s.asked != nil || c.Weight() != len(c.Files) {
		t.Errorf("past the limit, %d lookups were made and the weight is %d", len(s.asked), c.Weight())
	}
}

func TestAnExemptFileThatAGuardReadsIsHashed(t *testing.T) {
	t.Parallel()
	hash := func(policy string, path gate.Path, content string) string {
		s := newScene(t, policy+"\ngenerated: [package-lock.json, /vendor/]")
		s.edit(path, "{}", content)
		return s.judge().Hash
	}
	for path, want := range map[gate.Path]bool{"package-lock.json": true, "work/package.json": true, "vendor/a/a.go": true, "work/a.json": false} {
		if hashed := hash(everything, path, "{ }") != hash(everything, path, "{  }"); hashed != want {
			t.Errorf("%s: hashed is %t", path, hashed)
		}
		if hash("light: [a]", path, "{ }") != hash("light: [a]", path, "{  }") {
			t.Errorf("%s is hashed with no guard", path)
		}
	}
}

func TestAVendoredFileIsExplainedOrFound(t *testing.T) {
	t.Parallel()
	list := func(version string) string {
		return "# example.com/a " + version + "\n## explicit\nexample.com/a\n# example.com/b v1.0.0\n## explicit\nexample.com/b\n"
	}
	s := newScene(t, everything)
	s.edit("vendor/example.com/a/.gitattributes", "", "* linguist-generated")
	s.edit("vendor/example.com/a/AGENTS.md", "", "b")
	s.edit("vendor/example.com/a/a.wasm", "", "\x00asm")
	s.edit("vendor/example.com/a/link", "", "b").NewMode = "120000"
	s.edit("vendor/example.com/b/deleted.go", "a", "")
	s.edit("vendor/example.com/b/go.sum", "a", "b")
	s.edit("vendor/modules.txt", list("v1.0.0"), list("v1.1.0"))
	s.want("vendor/example.com/a/.gitattributes go-vendor", "vendor/example.com/a/AGENTS.md", "vendor/example.com/a/a.wasm go-vendor",
		"vendor/example.com/a/link !go-vendor", "vendor/example.com/b/deleted.go", "vendor/example.com/b/go.sum !go-vendor", "vendor/modules.txt go-vendor")

	s = newScene(t, everything)
	s.edit("vendor/example.com/a/a.go", "a", "b")
	s.Lose(rule.Version{ID: s.edit("vendor/modules.txt", list("v1.0.0"), list("v1.1.0")).NewID})
	s.want("vendor/example.com/a/a.go !go-vendor", "vendor/modules.txt !go-vendor")
}

func TestARenameHasLandedOnlyIfItsOldPathIsGoneToo(t *testing.T) {
	t.Parallel()
	const copied = "vendor/example.com/a/copy"
	s := newScene(t, everything)
	s.rename(gate.PolicyPath, copied)
	s.moved[copied] = s.File(copied, "text")
	s.want(copied + " !go-vendor")

	s = newScene(t, everything)
	s.rename("vendor/example.com/a/old", copied)
	s.moved[copied], s.moved["vendor/example.com/a/old"] = s.File(copied, "text"), rule.Version{}
	s.want(copied + " go-vendor")
}

func TestWhatGoesExplainsOnlyDeletions(t *testing.T) {
	t.Parallel()
	s := newScene(t, everything)
	s.edit("vendor", "", "work/vendor").NewMode = "120000"
	s.edit("vendor/example.com/a/a.go", "a", "")
	s.edit("vendor/modules.txt", "# example.com/a v1.0.0\nexample.com/a\n", "")
	s.want("vendor !go-vendor", "vendor/example.com/a/a.go go-vendor", "vendor/modules.txt go-vendor")

	s.rows = s.rows[1:]
	s.edit("vendor/example.com/a/b.go", "a", "b")
	s.want("vendor/example.com/a/a.go go-vendor", "vendor/example.com/a/b.go !go-vendor", "vendor/modules.txt go-vendor")
}

func TestNeedsNamesOnlyTheBlobsThatARuleReads(t *testing.T) {
	t.Parallel()
	s := newScene(t, "routine: [workflows, lockfiles, notes, go-vendor]\nlight: [tests/]\nguards: [agent-files]")
	for _, path := range []gate.Path{"AGENTS.md", "CHANGELOG.md", "go.sum", "main.go", "tests/a", "vendor/a/a.go"} {
		s.edit(path, "a", "b")
	}
	s.edit(".github/workflows/new.yml", "", "b")
	if needs := s.question().Needs(s); len(needs) > 0 || s.judge().Weight() == 0 || s.Reads > 0 {
		t.Errorf("it needs %q, and read %d", needs, s.Reads)
	}
	row := s.edit(".github/workflows/ci.yml", "c", "d")
	if needs := s.question().Needs(s); len(needs) != 1 || !slices.Equal(needs[0], []string{row.NewID, row.OldID}) {
		t.Errorf("it needs %q", needs)
	}
}
