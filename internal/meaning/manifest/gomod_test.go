package manifest

import "testing"

func TestGoModSources(t *testing.T) {
	const fork = "module m\nreplace a.example/b => c.example/d v1.0.0\n"
	checkEdits(t, dependencySources, "go.mod", []edit{
		{"a fork", "module m", fork, "2: adds a `replace` of `a.example/b` with `c.example/d@v1.0.0`"},
		{"a folder, in a block", "", "replace (\n\t\"a.example/b\" v1.0.0 => ./b\n)", "2: adds a `replace` of `a.example/b` with `./b`"},
		{"another version", fork, "replace a.example/b => c.example/d v1.1.0", "1: changes the `replace` of `a.example/b` with `c.example/d@v1.1.0`"},
		{"kept", fork, fork + "require e.example/f v1.0.0", ""},
		{"removed", fork, "module m\n// replace a => ./b", ""},
		{"broken", fork, "module m\nreplace a", "2: is no valid go.mod, so it can't be checked"},
	})
}
