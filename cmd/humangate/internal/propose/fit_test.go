package propose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/calibrate"
	"humangate/gate"
)

// pathsOf expands words such as "src/%d.go:3" into so many paths.
func pathsOf(text string) (paths []gate.Path) {
	for word := range strings.FieldsSeq(text) {
		format, count, several := strings.Cut(word, ":")
		if !several {
			paths = append(paths, gate.Path(word))
		}
		n, _ := strconv.Atoi(count)
		for i := range n {
			paths = append(paths, gate.Path(fmt.Sprintf(format, i)))
		}
	}
	return paths
}

// historyOf takes how often each set of files has changed.
func historyOf(changes map[string]int) calibrate.History {
	h := calibrate.History{Policy: gate.DefaultPolicy()}
	for files, times := range changes {
		var c calibrate.Commit
		c.Change = gate.Classify(h.Policy, lo.Map(pathsOf(files), func(p gate.Path, _ int) gate.Row { return gate.Row{Path: p} }), nil, nil)
		h.Commits = append(h.Commits, slices.Repeat([]calibrate.Commit{c}, times)...)
	}
	return h.WithThreshold(h.Policy.Threshold)
}

func TestProseIsLightOnlyAsASideMatter(t *testing.T) {
	t.Parallel()
	const code = "src/%d.go:40 tests/%d.go:3 README.md "
	for _, c := range []struct {
		name, tree   string
		history      map[string]int
		light, heavy string
		matters      bool
	}{
		{"a manual beside code", code + "docs/%d.md:12 docs/a.png HACKING.md", map[string]int{"src/0.go": 30, "docs/0.md": 6},
			"docs/new/a.md docs/b.png NEWS.md src/README.md tests/a.md", "kb/a.md notes/a.md src/prompt.md docs/conf.py", false},
		{"kb beside code", code + "kb/index.md docs/a.md", nil, "docs/b.md", "kb/a.md kb/a/README.md kb/tests/a.md kb/docs/a.md", true},
		{"a collection by any name", code + "research/%d.md:8", nil, "README.md", "research/a.md research/a/README.md", true},
		{"a wiki with its data", code + "team/Wiki/%d.md:5 team/Wiki/%d.csv:20", nil, "README.md", "team/Wiki/a/README.md", true},
		{"one stray page", code + "wiki/a.md", nil, "README.md", "wiki/b.md", false},
		{"docs with a life of their own", code + "docs/%d.md:12", map[string]int{"src/0.go": 20, "docs/0.md docs/a.png": 8}, "README.md", "docs/a.md", true},
		{"Markdown with a script", "docs/%d.md:12 README.md check.py tests/a.py", nil, "tests/b.py", "docs/a.md README.md tests/a.md", true},
		{"a site whose theme is at rest", code + "docs/%d.md:3", map[string]int{"src/0.go": 4, "docs/0.md": 6}, "tests/a.go", "docs/a.md README.md", true},
		{"only a README", "README.md", nil, "", "README.md a.md", true},
		{"settings and a README", "README.md deploy/%d.yml:20", nil, "", "README.md", false},
		{"many pages at the top", code + "%d.md:12", nil, "src/README.md", "a.md", false},
		{"templates and other people's pages", code + ".github/forms/%d.md:9 node_modules/a/%d.md:90", nil, "README.md", ".github/forms/a.md", false},
		{"a manual in each package", "main.go a.go p%d/a.go:900 p%d/b.go:900 p%d/docs/a.md:900 kb/a.md", nil, "p1/docs/b.md", "p1/b.md kb/docs/a.md", true},
		{"pages about tests", "src/%d.go:9 test/plan.md api.spec.yaml", nil, "", "test/a.md b.spec.yaml", false},
		{"a knowledge base inside the manual", code + "docs/a.md docs/team/kb/a.md", nil, "docs/b.md", "docs/team/kb/b.md", true},
		{"a new site with its theme", "docs/%d.md:8 src/%d.tsx:11", nil, "", "docs/a.md", false},
		{"as much code, and a history of it", "docs/%d.md:8 src/%d.tsx:11", map[string]int{"src/0.tsx": 20}, "docs/a.md", "a.md", false},
		{"a program and its README", "main.go README.md", nil, "", "README.md", false},
		{"other people's tests and pages", code + "vendor/a.php web/third_party/a.c", nil, "tests/a.go", "vendor/a/tests/a.php web/third_party/README.md", false},
	} {
		s := newSurvey(tree{files: pathsOf(c.tree)}, historyOf(c.history))
		prose := s.prose()
		policy, err := draft{threshold: 10, keys: s.keys(prose, false)}.policy()
		if err != nil {
			t.Fatal(err)
		}
		if got := matching(pathsOf(c.light+" "+c.heavy), policy.Light.Match); !slices.Equal(got, pathsOf(c.light)) {
			t.Errorf("%s: light are %s, want %s", c.name, got, c.light)
		}
		if prose.matters() != c.matters {
			t.Errorf("%s: matters is %t", c.name, !c.matters)
		}
	}
}

func TestTestsAreLightBeforeTheFirstIsWritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ tree, light, heavy string }{
		{"main.go", "a_test.go pkg/testdata/a.json", "a.go tests/a.go"},
		{"src/a.py web/a.ts", "tests/a.py src/test_a.py web/a.test.ts", "a_test.go"},
		{"src/main/java/A.java", "src/test/java/ATest.java", "src/main/java/B.java"},
		{"Sources/A.swift", "Tests/ATests/A.swift", "Sources/B.swift"},
		{"Sources/A.swift Tests/A.swift", "Tests/B.swift", "Sources/B.swift"},
		{"src/a.py tests/a.py", "tests/b.py", "src/test_a.py"},
		{"kb/%d.md:12 check.py", "tests/a.py", "tests/a.md kb/tests/a.py"},
		{"README.md vendor/a.go", "", "a_test.go"},
	} {
		s := newSurvey(tree{files: pathsOf(c.tree)}, historyOf(nil))
		policy, err := draft{threshold: 10, keys: s.keys(s.prose(), false)}.policy()
		if err != nil {
			t.Fatal(err)
		}
		if got := matching(pathsOf(c.light+" "+c.heavy), policy.Light.Match); !slices.Equal(got, pathsOf(c.light)) {
			t.Errorf("%s: light are %s, want %s", c.tree, got, c.light)
		}
	}
}

func TestTheThresholdRisesOnlyForARealGain(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		history map[string]int
		want    int
	}{
		{"the aim is met", map[string]int{"a": 90, "%d:11": 10}, 10},
		{"two points would reach the aim", map[string]int{"a": 176, "%d:11": 4, "%d:30": 20}, 10},
		{"three points", map[string]int{"a": 87, "%d:11": 3, "%d:14": 5, "%d:30": 5}, 12},
		{"two more points aren't worth another step", map[string]int{"a": 60, "%d:14": 8, "%d:24": 2, "%d:30": 30}, 15},
		{"ten points, but two commits", map[string]int{"a": 16, "%d:11": 2, "%d:30": 2}, 10},
		{"a short history", map[string]int{"%d:11": 19}, 10},
	} {
		if got := thresholdFor(historyOf(c.history)); got != c.want {
			t.Errorf("%s: got %d, want %d", c.name, got, c.want)
		}
	}
}

func TestVendoredFolders(t *testing.T) {
	t.Parallel()
	got := vendoredFolders(pathsOf(`vendor/a.go shop/vendor/a.go tools/vendor/modules.txt web/node_modules/a/node_modules/b.js
		lib/Third_Party/a.c Pods/a.m ios/Pods/Manifest.lock .yarn/cache/a.zip cache/a`))
	if want := strings.Fields(".yarn/cache ios/Pods lib/Third_Party tools/vendor vendor web/node_modules"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnyFolderNameGivesAValidPolicy(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"a[1]", "{a,b}", `a"b`, "a #b", "a\nb", "a\xff", `a\b`, "a, b", "é*", strings.Repeat("<", 250)} {
		files := pathsOf("src/%d.go:40 README.md")
		for _, name := range pathsOf("docs/a.md wiki/%d.md:5") {
			files = append(files, gate.Path(folder+"/"+string(name)))
		}
		s := newSurvey(tree{files: files}, historyOf(nil))
		policy, err := draft{threshold: 10, keys: s.keys(s.prose(), false)}.policy()
		if err != nil || policy.Light.Match(gate.Path(folder+"/wiki/README.md")) {
			t.Errorf("%q: its knowledge base is light, or: %v", folder, err)
		}
	}
}
