package main

import (
	"go/ast"
	"go/parser"
	"go/token"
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
	{"internal/forgetest", "gate config forge forge/git"},
	{"internal", ""},
	{"config", "gate config/..."},
	{"forge/forgetest", "gate forge/..."},
	{"forge/git", "gate config forge forge/git/... forge/internal/..."},
	{"forge/gitea", "gate forge forge/gitea/... forge/internal/... internal/..."},
	{"forge/github", "gate forge forge/github/... forge/internal/... internal/..."},
	{"forge", "gate forge forge/internal/... internal/..."},
	{"bot/internal", "gate config forge forge/git bot/internal/... internal/..."},
	{"bot", "gate config forge/... bot/... internal/..."},
	{"cmd", "gate config forge/... bot/... cmd/... internal/..."},
	{"deploy", "gate config forge/... deploy/..."},
}

// testSupport is imported by tests and by itself, and never reaches the program.
const testSupport = "forge/forgetest/... internal/forgetest/... cmd/humangate/internal/rig/... cmd/humangate/internal/bench/... deploy/..."

// What would give gate I/O, a clock or chance.
const (
	impureImports = "os/... net/... syscall io/ioutil log/... crypto/rand math/rand/..."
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
	pure := listed(dir, "gate/...")
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		own, isOwn := strings.CutPrefix(imported, "humangate/")
		switch {
		case isOwn && !listed(own, layers[layer].imports):
			faults = append(faults, "may not import "+imported)
		case isOwn && listed(own, testSupport) && !listed(dir, testSupport):
			faults = append(faults, "imports "+imported+", which is for tests")
		case pure && listed(imported, impureImports):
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

func TestWhoMayImportWhom(t *testing.T) {
	t.Parallel()
	const root = "../../"
	sawGate := false
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && listed(entry.Name(), ".git testdata") {
			return fs.SkipDir
		}
		if entry.IsDir() || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		name = strings.TrimPrefix(filepath.ToSlash(name), root)
		sawGate = sawGate || path.Dir(name) == "gate"
		for _, fault := range shapeFaults(path.Dir(name), file) {
			t.Error(name, fault)
		}
		return nil
	})
	if err != nil || !sawGate {
		t.Fatalf("the walk did not cover the module: %v", err)
	}
}

func TestAWrongImportIsCaught(t *testing.T) {
	t.Parallel()
	for _, wrong := range []struct{ dir, source string }{
		{"gate", `import "humangate/config"`},
		{"gate", `import "os/exec"`},
		{"gate", `import "math/rand/v2"`},
		{"gate", `import "time"; var clock = time.Now`},
		{"gate", `import clock "time"`},
		{"internal/rest", `import "humangate/forge"`},
		{"forge", `import "humangate/forge/gitea"`},
		{"forge/gitea", `import "humangate/forge/github"`},
		{"bot/internal/web", `import "humangate/bot"`},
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
