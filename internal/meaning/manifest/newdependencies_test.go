package manifest

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

func TestNewDependencies(t *testing.T) {
	type files = map[gate.Path]string
	adds := func(line int, name string) string {
		return fmt.Sprintf("%d: adds the dependency `%s`, which no manifest of the repository had", line, name)
	}
	usesA := dependsOn("^1.0.0")
	for _, c := range []struct {
		name           string
		target, change files
		want           string
	}{
		{"npm", files{"package.json": "{}"}, files{"package.json": usesA}, adds(2, "a")},
		{"once for all sections", nil, files{"package.json": `{"peerDependencies": {"a": "1"}, "devDependencies": {"a": "1"}}`}, adds(1, "a")},
		{"an upgrade", files{"package.json": dependsOn("0.1")}, files{"package.json": usesA}, ""},
		{"another manifest has it", files{"b/package.json": usesA}, files{"package.json": usesA}, ""},
		{"another ecosystem has it", files{"requirements.txt": "a"}, files{"package.json": usesA}, adds(2, "a")},
		{"another project has it", files{"node_modules/b/package.json": usesA}, files{"package.json": usesA}, adds(2, "a")},
		{"an alias hides it", files{"package.json": usesA}, files{"package.json": dependsOn("npm:b@1")}, adds(2, "b")},
		{"the repository's own", files{"a/package.json": `{"name": "a"}`}, files{"package.json": usesA}, ""},
		{"by the workspace", nil, files{"package.json": dependsOn("workspace:*")}, ""},
		{"a new member", files{"package.json": `{"workspaces": ["./libs/*"]}`}, files{"libs/a/package.json": `{"name": "a"}`, "libs/b/package.json": usesA}, ""},
		{"a new namesake", files{"package.json": `{"workspaces": ["libs/*"]}`}, files{"test/package.json": `{"name": "a"}`, "libs/b/package.json": usesA}, adds(2, "a")},
		{"a manifest is broken", files{"b/package.json": "{"}, files{"package.json": usesA}, "2: adds the dependency `a`, which no manifest that can be read had"},

		{"Cargo", files{"Cargo.toml": "dependencies.a_b = '1'"},
			files{"c/Cargo.toml": "[dependencies]\na-b = '1'\nd.workspace = true\ne.path = '../e'\nf.package = 'g'"}, adds(5, "g")},
		{"Python", files{"requirements.txt": "A_b==1"},
			files{"pyproject.toml": "project.dependencies = ['a.B', 'c',\n'd[e]>1']\ntool.uv.sources.c.workspace = true\ntool.poetry.dependencies.python = '3'"}, adds(2, "d")},
		{"local only at times", nil, files{"pyproject.toml": "project.dependencies = ['a']\ntool.uv.sources.a = {path = 'a', marker = 'b'}"}, adds(1, "a")},
		{"Poetry", nil, files{"pyproject.toml": "[tool.poetry.dependencies]\na = '1'\nb.path = 'b'"}, adds(2, "a")},
		{"pip", nil, files{"requirements.txt": "-e .\na==1 --hash=b"}, adds(2, "a")},
		{"Go", files{"go.mod": "require a.example/b v1.0.0\nrequire a.example/c v1.0.0 // indirect"}, files{"go.mod": lines(
			"require a.example/b/v2 v2.0.0", "require a.example/c v1.0.0", "require a.example/d v1.0.0 // indirect",
			"require a.example/e v1.0.0", "require a.example/f v1.0.0", "replace a.example/f => ./f",
		)}, adds(4, "a.example/e")},
	} {
		t.Run(c.name, func(t *testing.T) {
			var s ruletest.Store
			var edits []rule.Edit
			for path, content := range c.target {
				s.Target = append(s.Target, s.File(path, content))
			}
			for _, path := range slices.Sorted(maps.Keys(c.change)) {
				edits = append(edits, s.Edit(path, c.target[path], c.change[path]))
			}
			wantFindings(t, s.Check(newDependencies, edits...), c.want)
		})
	}
}
