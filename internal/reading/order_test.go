package reading_test

import (
	"slices"
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/reading"
)

func ordered(c change) (paths []string) {
	for _, section := range reading.Order(c.Change) {
		for _, f := range section.Files {
			paths = append(paths, string(f.Path))
		}
	}
	return paths
}

func TestGroupsComeInTheOrderOfTheirRisk(t *testing.T) {
	var c change
	c.add("a.pb.go", "+x", generated)
	c.add("a.gone.pb.go", "-x", generated, deleted)
	c.add("b/notes", "+x", scratch)
	c.add("c/light.md", "+x", light)
	c.add("docs/logo.png", "+x")
	c.add("docs/build.py", "+x")
	c.add("d.lock", "+x", routine)
	c.add("e/pin.yml", "+x", protected, func(f *gate.File) { f.Routine = gate.RoutineWorkflows })
	c.add("e/vendored.go", "-x", deleted, routine)
	c.add("f_test.go", "-x", deleted, light)
	c.add("g.md", "-x", deleted)
	c.add("testdata/case.md", "+x")
	c.add("x/CODEOWNERS", "+x", protected)
	c.add("z.lock", "+x", generated, found)
	got := map[reading.Group][]gate.Path{}
	var groups []reading.Group
	for _, section := range reading.Order(c.Change) {
		groups = append(groups, section.Group)
		for _, f := range section.Files {
			got[section.Group] = append(got[section.Group], f.Path)
		}
	}
	same(t, groups, []reading.Group{reading.Findings, reading.Protected, reading.Source, reading.Docs, reading.Scratch, reading.Generated})
	same(t, got, map[reading.Group][]gate.Path{
		reading.Findings:  {"z.lock"},
		reading.Protected: {"x/CODEOWNERS", "g.md", "f_test.go"},
		reading.Source:    {"docs/build.py", "testdata/case.md", "d.lock", "e/pin.yml", "e/vendored.go"},
		reading.Docs:      {"docs/logo.png", "c/light.md"},
		reading.Scratch:   {"b/notes"},
		reading.Generated: {"a.gone.pb.go", "a.pb.go"},
	})
}

func TestATestFollowsItsSource(t *testing.T) {
	for name, want := range map[string]string{
		"Go":              "a/io.go a/io_test.go a/io_unix.go b/io.go b/io_test.go",
		"Python":          "src/app/_cache.py tests/test_cache.py src/app/web/views.py tests/web/test_views.py src/app/x/views.py tests/x/test_views.py",
		"JavaScript":      "p/src/a.tsx p/src/a.test.ts p/src/b.js p/__tests__/b.js q/src/b.js q/src/__tests__/b.spec.js",
		"snapshots":       "src/a.ts src/__snapshots__/a.spec.ts.snap src/a.spec.ts src/b.ts",
		"Java":            "src/main/java/x/Cart.java src/test/java/x/CartTest.java src/main/java/x/Item.java",
		"Ruby":            "app/models/user.rb spec/models/user_spec.rb lib/user.rb test/user_test.rb",
		"Rust":            "src/lexer.rs tests/lexer.rs src/parser.rs",
		"C++":             "base/file.cc base/file_unittest.cc base/path.cc",
		"C#":              "Shop/Cart.cs Shop.Tests/CartTests.cs Shop/Item.cs",
		"no source":       "b.go z.go a_test.go",
		"other languages": "b/util.go c/main.go a/test_util.py",
	} {
		t.Run(name, func(t *testing.T) {
			var c change
			for _, path := range slices.Sorted(strings.FieldsSeq(want)) {
				c.add(path, "+x")
			}
			same(t, ordered(c), strings.Fields(want))
		})
	}
}

func TestALightTestStaysWithItsSource(t *testing.T) {
	var c change
	c.add("a_test.go", "+x", light)
	c.add("b.go", "+x")
	c.add("b_test.go", "+x", light)
	c.add("c.go", "+x")
	same(t, ordered(c), []string{"b.go", "b_test.go", "c.go", "a_test.go"})
}
