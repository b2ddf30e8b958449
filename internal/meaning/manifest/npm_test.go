package manifest

import (
	"fmt"
	"testing"

	"github.com/samber/lo"
)

const outside = "from a path that may lie outside the repository"

func dependsOn(spec string) string { return fmt.Sprintf("{\"dependencies\": {\n\"a\": %q}}", spec) }

func TestNPMSpecs(t *testing.T) {
	checkEdits(t, dependencySources, "app/package.json", lo.MapToSlice(map[string]string{
		"^1.2.3": "", ">=1 <2 || 3.x": "", "latest": "", "": "", "~1": "", "catalog:": "", "npm:^1.2.3": "", "npm:a@2": "",
		"workspace:*": "", "workspace:../b": "", "file:../b": "", "link:./b": "", "../b": "", "b.tgz": "", "file:": "",

		"b/c":                             "a git dependency `a` at `b/c`",
		"github:b/c#main":                 "a git dependency `a` at `github:b/c`",
		"gist:123":                        "a git dependency `a`",
		"git@github.com:b/c.git":          "a git dependency `a` at `github.com/b/c`",
		"git+ssh://git@example.com/b.git": "a git dependency `a` at `example.com`",
		"HTTPS://example.com/b.tgz":       "a URL dependency `a` at `example.com`",
		"npm:@b/c@1":                      "an alias dependency `a` for `@b/c`",
		"NPM:b":                           "an alias dependency `a` for `b`",
		"jsr:@b/c":                        "a dependency `a` from the registry `jsr`",
		"npm:a@b/c":                       "a dependency `a` whose source is unclear",
		"patch:a@1#./b.patch":             "a patched dependency `a`",
		" https://example.com/b.tgz":      "a dependency `a` whose source is unclear",
		"file:../../b":                    "a dependency `a` " + outside,
		`file:..\..\b`:                    "a dependency `a` " + outside,
		"file:%2e%2e/%2e%2e/b":            "a dependency `a` " + outside,
		"file://example.com/b":            "a dependency `a` " + outside,
		"workspace:../../b":               "a dependency `a` " + outside,
		"~/b":                             "a dependency `a` " + outside,
	}, func(spec, want string) edit {
		return edit{spec, "{}", dependsOn(spec), lo.Ternary(want == "", "", "2: adds "+want)}
	}))
}

func TestNPMSources(t *testing.T) {
	const dependency, override = "1: adds a git dependency `a` at `b/c`", "1: adds a git override `a` at `b/c`"
	checkEdits(t, dependencySources, "package.json", []edit{
		{"dev", "", `{"devDependencies": {"a": "b/c"}}`, dependency},
		{"optional", "", `{"optionalDependencies": {"a": "b/c"}}`, dependency},
		{"peer", "", `{"peerDependencies": {"a": "b\/c"}}`, dependency},
		{"a catalog", "", `{"workspaces": {"catalogs": {"x": {"a": "b/c"}}}}`, dependency},
		{"an extension", "", `{"pnpm": {"packageExtensions": {"x": {"dependencies": {"a": "b/c"}}}}}`, dependency},
		{"nested overrides", "", `{"overrides": {"x": {"a": {".": "b/c"}}}}`, override},
		{"resolutions", "", `{"resolutions": {"a": "b/c"}}`, override},
		{"pnpm's overrides", "", `{"pnpm": {"overrides": {"a": "b/c"}}}`, override},
		{"a dependency becomes an override", dependsOn("b/c"), `{"overrides": {"a": "b/c"}}`, override},
		{"harmless overrides", "", `{"overrides": {"a": "1", "b": "$@c/d", "//": "see https://example.com"}}`, ""},
		{"the package manager", "", `{"packageManager": "yarn@https://example.com/y.js"}`, "1: adds a URL dependency `yarn` at `example.com`"},
		{"a spec in the name", "", `{"dependencies": {"a@b/c#": ""}}`, "1: adds a dependency `a@b/c#` whose source is unclear"},
		{"a list", "", `{"dependencies": ["b/c"]}`, "1: has `dependencies` that are no object, so it can't be checked"},
		{"another ref", dependsOn("b/c#1"), dependsOn("b/c#2"), "2: changes the git dependency `a` at `b/c`"},
		{"another version of an alias", dependsOn("npm:b@1"), dependsOn("npm:b@2"), ""},
		{"another package for an alias", dependsOn("npm:b@1"), dependsOn("npm:c@1"), "2: changes the alias dependency `a` for `c`"},
		{"an alias goes to git", dependsOn("npm:b@1"), dependsOn("npm:b@c/d"), "2: changes the dependency `a` whose source is unclear"},
		{"an override by the package itself", "", `{"resolutions": {"a@^1": "npm:a@2"}}`, ""},
		{"an override by its parent", "", `{"resolutions": {"a@1/b": "npm:a@2"}}`, "1: adds an alias override `a@1/b` for `a`"},
		{"an unclear override", "", `{"overrides": {"a": "b:c"}}`, "1: adds an override `a` whose source is unclear"},
		{"another section", dependsOn("b/c"), `{"devDependencies": {"a": "b/c"}}`, ""},
		{"back to the registry", dependsOn("b/c"), dependsOn("1"), ""},
		{"other URLs", "", `{"repository": "b/c", "homepage": "https://example.com", "packageManager": "pnpm@9.0.0"}`, ""},
	})
}
