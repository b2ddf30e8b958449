package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// layers says what each folder, with all below it, may import of this module.
// The first folder that matches decides. Tests may import anything.
var layers = []struct{ folder, imports string }{
	{"gate", "gate/..."},
	{"internal/forgetest", "gate config forge forge/git internal/meaning/..."},
	{"internal/stats", "gate internal/landed"},
	{"internal/loosening", "gate"},
	{"internal/voters", "gate"},
	{"internal/reading", "gate internal/reading/..."},
	{"internal/meaning", "gate internal/meaning/..."},
	{"internal", ""},
	{"config", "gate config/..."},
	{"forge/forgetest", "gate forge/..."},
	{"forge/git", "gate config forge forge/git/... forge/internal/... internal/child internal/public internal/meaning/... internal/reading internal/loosening"},
	{"forge/gitea", "gate forge forge/gitea/... forge/internal/... internal/..."},
	{"forge/github", "gate forge forge/github/... forge/internal/... internal/..."},
	{"forge", "gate forge forge/internal/... internal/..."},
	// The bot, from the bottom up.
	{"bot/internal/retry", "forge internal/public"},
	{"bot/internal/store", "bot/internal/retry"},
	{"bot/internal/records", "gate config forge internal/reading internal/landed bot/internal/store"},
	{"bot/internal/carried", "gate bot/internal/records"},
	{"bot/internal/tamper", "gate forge bot/internal/records bot/internal/carried"},
	{"bot/internal/metrics", "gate bot/internal/store"},
	{"bot/internal/worker", "bot/internal/store bot/internal/retry"},
	{"bot/internal/health", "bot/internal/store bot/internal/retry"},
	{"bot/internal/classifier", "gate internal/..."},
	{"bot/internal/bottest", inBot("live") + " internal/forgetest/..."},
	{"bot/internal/live", inBot()},
	{"bot/internal/tally", inBot()},
	{"bot/internal/signin", inBot()},
	{"bot/internal/passkeys", inBot()},
	{"bot/internal/pins", inBot()},
	{"bot/internal/status", inBot()},
	{"bot/internal/comments", inBot("tamper")},
	{"bot/internal/intake", inBot("tamper")},
	{"bot/internal/people", inBot("live")},
	{"bot/internal/sweep", inBot("live", "people", "status", "tamper")},
	{"bot/internal/backup", inBot()},
	{"bot/internal/upkeep", inBot()},
	{"bot/internal/basepolicy", inBot("live")},
	{"bot/internal/landing", inBot("landing/...", "live", "tamper", "people", "basepolicy", "pins")},
	{"bot/internal/mergequeue", inBot("live", "status", "basepolicy")},
	{"bot/internal/basis", inBot("live", "basepolicy", "pins")},
	{"bot/internal/fanout", inBot("live", "status", "tamper", "mergequeue", "basepolicy")},
	{"bot/internal/reconcile", inBot("basepolicy", "basis", "live", "status", "tamper", "comments", "people", "pins", "passkeys", "classifier")},
	{"bot/internal/notify", inBot("comments", "worker")},
	{"bot/internal/ci", inBot("carried", "status", "tamper", "comments", "reconcile")},
	{"bot/internal/web", inBot("web/...", "intake", "live", "people", "sweep", "tally", "signin", "passkeys", "basepolicy", "backup") + " internal/loosening internal/voters"},
	{"bot/internal", ""}, // so a new package must be given its place above
	{"bot", "gate config forge/... bot/... internal/..."},
	{"cmd", "gate config forge/... bot/... cmd/... internal/..."},
	{"deploy", "gate config forge/... deploy/..."},
}

// inBot returns what a package of the bot may import: what lies below all of them, and some others.
func inBot(others ...string) string {
	others = append(others, "store", "retry", "records", "metrics")
	return "gate config forge forge/git internal/public internal/rest internal/stats internal/reading internal/landed bot/internal/" + strings.Join(others, " bot/internal/")
}

// testSupport is imported by tests and by itself, and never reaches the program.
const testSupport = "internal/meaning/ruletest bot/internal/bottest forge/forgetest/... internal/forgetest/... cmd/humangate/internal/rig/... cmd/humangate/internal/bench/... deploy/..."

// The pure packages, and what would give them I/O, a clock or chance.
const (
	purePackages  = "gate/... internal/meaning/... internal/reading/... internal/loosening bot/internal/tamper bot/internal/landing/outcome bot/internal/carried"
	impureImports = "os/... net/... syscall io/ioutil log/... crypto/rand math/rand/..."
	pureParsers   = "net/netip net/url" // which only read and write text
	impureTime    = "Now Since Until Sleep After AfterFunc Tick NewTimer NewTicker Local LoadLocation"
)

// listed reports whether name is among patterns, where "x/..." is x and all below it.
func listed(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		folder, below := strings.CutSuffix(pattern, "/...")
		return name == folder || below && strings.HasPrefix(name, folder+"/")
	})
}

// shapeFaults returns how a file of the package in dir breaks the module's shape.
func shapeFaults(dir string, file *ast.File) (faults []string) {
	layer := slices.IndexFunc(layers, func(l struct{ folder, imports string }) bool { return listed(dir, l.folder+"/...") })
	if layer < 0 {
		return []string{"is in a folder that belongs to no layer"}
	}
	pure := listed(dir, purePackages)
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		own, isOwn := strings.CutPrefix(imported, "humangate/")
		switch {
		case isOwn && !listed(own, layers[layer].imports):
			faults = append(faults, "may not import "+imported)
		case isOwn && listed(own, testSupport) && !listed(dir, testSupport):
			faults = append(faults, "imports "+imported+", which is for tests")
		case pure && listed(imported, impureImports) && !listed(imported, pureParsers):
			faults = append(faults, "is pure, but imports "+imported)
		case pure && imported == "time" && spec.Name != nil:
			faults = append(faults, "imports time under another name")
		}
	}
	for node := range ast.Preorder(file) {
		if use, ok := node.(*ast.SelectorExpr); ok && pure {
			if pkg, ok := use.X.(*ast.Ident); ok && pkg.Name == "time" && listed(use.Sel.Name, impureTime) {
				faults = append(faults, "is pure, but uses time."+use.Sel.Name)
			}
		}
	}
	return faults
}

// sources returns the module's files, without tests, by their paths from its root.
func sources(t *testing.T) map[string]*ast.File {
	t.Helper()
	const root = "../../"
	files := map[string]*ast.File{}
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && listed(entry.Name(), ".git testdata") {
			return fs.SkipDir
		}
		if !entry.IsDir() && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files[strings.TrimPrefix(filepath.ToSlash(name), root)], err = parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		}
		return err
	})
	if err != nil || files["gate/doc.go"] == nil {
		t.Fatalf("the walk did not cover the module: %v", err)
	}
	return files
}

func TestWhoMayImportWhom(t *testing.T) {
	t.Parallel()
	for name, file := range sources(t) {
		for _, fault := range shapeFaults(path.Dir(name), file) {
			t.Error(name, fault)
		}
	}
}

func TestNoTypeOfTheBotHasManyMethods(t *testing.T) {
	t.Parallel()
	const most = 15
	methods := map[string]int{}
	for name, file := range sources(t) {
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil && listed(name, "bot/...") {
				methods[path.Dir(name)+"."+strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")]++
			}
		}
	}
	if len(methods) == 0 {
		t.Fatal("no method was found")
	}
	for name, n := range methods {
		if n > most {
			t.Errorf("%s has %d methods; split it by job, to %d at most", name, n, most)
		}
	}
}

func TestAWrongImportIsCaught(t *testing.T) {
	t.Parallel()
	for _, wrong := range []struct{ dir, source string }{
		{"gate", `import "humangate/config"`},
		{"gate", `import "os/exec"`},
		{"gate", `import "net/http"`},
		{"gate", `import "math/rand/v2"`},
		{"gate", `import "time"; var clock = time.Now`},
		{"gate", `import clock "time"`},
		{"internal/rest", `import "humangate/forge"`},
		{"forge", `import "humangate/forge/gitea"`},
		{"forge/gitea", `import "humangate/forge/github"`},
		{"bot/internal/web", `import "humangate/bot"`},
		{"bot/internal/web/pages", `import "humangate/bot/internal/reconcile"`},
		{"bot/internal/reconcile", `import "humangate/bot/internal/web"`},
		{"bot/internal/reconcile", `import "humangate/bot/internal/worker"`},
		{"bot/internal/reconcile", `import "humangate/bot/internal/notify"`},
		{"bot/internal/status", `import "humangate/bot/internal/reconcile"`},
		{"bot/internal/tamper", `import "humangate/bot/internal/store"`},
		{"bot/internal/tamper", `import "time"; var clock = time.Now`},
		{"bot/internal/unplaced", `import "humangate/gate"`},
		{"bot", `import "humangate/forge/forgetest"`},
		{"cmd/humangate", `import "humangate/cmd/humangate/internal/rig"`},
		{"pkg", ``},
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; "+wrong.source, 0)
		if err != nil {
			t.Fatal(err)
		}
		if faults := shapeFaults(wrong.dir, file); len(faults) != 1 {
			t.Errorf("%s in %s: want one fault, got %q", wrong.source, wrong.dir, faults)
		}
	}
}
