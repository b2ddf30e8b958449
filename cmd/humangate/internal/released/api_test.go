package released

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/txtar"
)

const apiFile = "api.txtar"

func TestTheExportedAPIIsKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) { checkAPI(t, release, thisTree) })
}

func recordAPI(t *testing.T, release, tree string) {
	public, _ := compile(t, tree)
	write(t, txtar.Format(declarations(t, public)), release, apiFile)
}

func checkAPI(t *testing.T, release, tree string) {
	public, dependencies := compile(t, tree)
	for _, change := range breakingChanges(t, txtar.Parse(read(t, release, apiFile)), declarations(t, public), dependencies) {
		t.Error(change)
	}
}

// goList returns the lines that go list prints in tree.
func goList(t testing.TB, tree string, args ...string) []string {
	t.Helper()
	var complaint bytes.Buffer
	cmd := exec.Command("go", append([]string{"list", "-buildvcs=false"}, args...)...)
	cmd.Dir, cmd.Stderr = tree, &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, &complaint)
	}
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' })
}

// compile returns the packages of tree that other modules can import, and an
// importer of all that those depend on.
func compile(t testing.TB, tree string) (public []*types.Package, dependencies types.Importer) {
	t.Helper()
	paths := slices.DeleteFunc(goList(t, tree, "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."), isInternal)
	compiled := map[string]string{}
	for _, line := range goList(t, tree, append([]string{"-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...) {
		path, file, _ := strings.Cut(line, " ")
		compiled[path] = file
	}
	dependencies = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		if compiled[path] == "" {
			return nil, fmt.Errorf("no exported package depends on %s any more", path)
		}
		return os.Open(compiled[path])
	})
	for _, path := range paths {
		pkg, err := dependencies.Import(path)
		check(t, err)
		public = append(public, pkg)
	}
	return public, dependencies
}

// archiveImporter imports the packages of an archive, and leaves the rest to others.
type archiveImporter struct {
	archive *txtar.Archive
	others  types.Importer
	done    map[string]*types.Package
}

func (a archiveImporter) Import(path string) (*types.Package, error) {
	i := slices.IndexFunc(a.archive.Files, func(f txtar.File) bool { return f.Name == path })
	if i < 0 {
		return a.others.Import(path)
	}
	if pkg := a.done[path]; pkg != nil {
		return pkg, nil
	}
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, a.archive.Files[i].Data, 0)
	if err != nil {
		return nil, err
	}
	a.done[path], err = (&types.Config{Importer: a, IgnoreFuncBodies: true}).Check(path, positions, []*ast.File{file}, nil)
	return a.done[path], err
}

// typeCheck returns the packages of an archive that are not internal.
func typeCheck(t testing.TB, archive *txtar.Archive, dependencies types.Importer) (public []*types.Package) {
	t.Helper()
	packages := archiveImporter{archive, dependencies, map[string]*types.Package{}}
	for _, file := range archive.Files {
		pkg, err := packages.Import(file.Name)
		check(t, err)
		if !isInternal(file.Name) {
			public = append(public, pkg)
		}
	}
	return public
}

// breakingChanges compares two results of declarations.
func breakingChanges(t testing.TB, released, today *txtar.Archive, dependencies types.Importer) (changes []string) {
	t.Helper()
	before, after := typeCheck(t, released, dependencies), typeCheck(t, today, dependencies)
	if len(before) == 0 {
		t.Fatal("the release has no packages")
	}
	for _, was := range before {
		i := slices.IndexFunc(after, func(pkg *types.Package) bool { return pkg.Path() == was.Path() })
		if i < 0 {
			changes = append(changes, was.Path()+": removed")
			continue
		}
		for _, change := range apidiff.Changes(was, after[i]).Changes {
			if !change.Compatible {
				changes = append(changes, was.Path()+": "+change.Message)
			}
		}
		// apidiff doesn't read tags.
		now := jsonNames(after[i])
		for field, name := range jsonNames(was) {
			if renamed, kept := now[field]; kept && renamed != name {
				changes = append(changes, fmt.Sprintf("%s: %s: its name in JSON changed from %q to %q", was.Path(), field, name, renamed))
			}
		}
	}
	return changes
}

// jsonTag returns the name in a field's json tag, if it has such a tag.
func jsonTag(tag string) (name string, ok bool) {
	value, ok := reflect.StructTag(tag).Lookup("json")
	name, _, _ = strings.Cut(value, ",")
	return name, ok
}

// jsonNames returns the jsonTag of each Type.Field.
func jsonNames(pkg *types.Package) map[string]string {
	names := map[string]string{}
	for _, name := range pkg.Scope().Names() {
		if s, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Struct); ok {
			for i := range s.NumFields() {
				names[name+"."+s.Field(i).Name()], _ = jsonTag(s.Tag(i))
			}
		}
	}
	return names
}

func TestOnlyABreakingChangeToTheAPIIsCaught(t *testing.T) {
	t.Parallel()
	const fields = "struct{ Store string `json:\"store\"`; Observe bool }"
	const plain, overInternal, aliased = "type Bot " + fields, "type Bot inner.Bot", "type Bot = inner.Bot"
	// A version is the source of an exported package, and after "|" that of an internal one.
	declare := func(version string) *txtar.Archive {
		outer, inner, hasInner := strings.Cut(version, "|")
		if hasInner {
			outer = `import "m/internal/inner"; ` + outer
		}
		tree := txtar.Parse(fmt.Appendf(nil, "-- m/p --\npackage p; %s\n-- m/internal/inner --\npackage inner; %s\n", outer, inner))
		return declarations(t, typeCheck(t, tree, nil))
	}
	for _, c := range []struct{ before, after, want string }{
		{plain, plain + "; func New() Bot; func (Bot) Run()", ""},
		{plain, overInternal + "|" + plain, ""},
		{plain, aliased + "|" + plain, ""},
		{"type Repo struct{ Bots []Bot }; " + plain, "type Repo inner.Repo; " + aliased + "|type Repo struct{ Bots []Bot }; " + plain, ""},
		{"func New() *one; type one int; func (*one) Run()", "func New() *inner.Two|type Two int; func (*Two) Run()", ""},
		{"type List[T any] []T; func (List[T]) At() T", "type List[E any] []E; func (List[E]) At() E; func Of[E any](E) List[E] {}", ""},

		{plain, "", "Bot: removed"},
		{plain, overInternal + "|type Bot struct{ Store string `json:\"store\"` }", "Bot.Observe: removed"},
		{aliased + "|" + plain, aliased + "|type Bot struct{ Store string `json:\"store\"` }", "Bot.Observe: removed"},
		{plain, strings.Replace(plain, `"store"`, `"kind"`, 1), `Bot.Store: its name in JSON changed`},
		{plain, strings.Replace(plain, "bool", "bool; seen []int", 1), "old is comparable, new is not"},
		{"type Repo struct{ Bots []Bot }; " + plain, "type Repo inner.Repo; " + overInternal + "|type Repo struct{ Bots []Bot }; " + plain, "Repo.Bots: changed"},
		{"func New() *one; type one int; func (*one) Run()", "func New() *one; type one int", "Run: removed"},
		{"func Serve(int)", "func Serve(int, ...string)", "Serve: changed"},
		{"type Forge interface{ Name() string }", "type Forge interface{ Name() string; URL() string }", "Forge.URL: added"},
		{"const Share = 0.5", "const Share = 0.25", "Share: value changed"},
	} {
		got := strings.Join(breakingChanges(t, declare(c.before), declare(c.after), nil), "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("from %s\nto %s\nwant %q, got %q", c.before, c.after, c.want, got)
		}
	}
	if got := breakingChanges(t, declare(plain), &txtar.Archive{}, nil); !slices.Equal(got, []string{"m/p: removed"}) {
		t.Errorf("a package is gone, and the changes are %q", got)
	}
}
