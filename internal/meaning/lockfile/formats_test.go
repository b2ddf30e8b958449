package lockfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"
)

// lock is a file, and its sources as "line host", or the cause of its error. In its content, ' stands for ".
type lock struct{ about, content, want string }

const (
	yarn1Heading = "# yarn lockfile v1\n\n"
	yarn2Heading = "# Generated\n\n__metadata:\n  version: 8\n\n"
)

var locks = map[string][]lock{
	"package-lock.json": {
		{"the registry, and links that nothing is fetched from", `{'name': 'a/b', 'packages': {'': {'name': 'a/b'}, 'node_modules/@a/b': {
			'version': '1.0.0', 'resolved': 'https://registry.npmjs.org/@a/b/-/b-1.0.0.tgz', 'deprecated': 'see https://a.example/',
			'funding': {'url': 'https://a.example/'}, 'bin': {'resolved': 'https://a.example/'}, 'dependencies': {'resolved': '^1'}}}}`, ""},
		{"another host", "{'packages': {'node_modules/a': {\n'resolved': 'https://a.example/a.tgz'}}}", "2 a.example"},
		{"escapes", `{'p\u0061ckages': {'a': {'resolv\u0065d': 'https:\/\/\u0061.example/'}}}`, "1 a.example"},
		{"a look-alike", `{'packages': {'a': {'resolved': 'https://registry.npmjs.org.a.example/'}}}`, "1 registry.npmjs.org.a.example"},
		{"the registry on another port", `{'packages': {'a': {'resolved': 'https://registry.npmjs.org:444/'}}}`, "1 registry.npmjs.org:444"},
		{"the registry over http", `{'packages': {'a': {'resolved': 'http://registry.npmjs.org/a'}}}`, "1 plain registry.npmjs.org"},
		{"a host in the registry's path", `{'packages': {'a': {'resolved': 'https://registry.npmjs.org/.//a.example/a.tgz'}}}`, "1 ?"},
		{"the same over http", `{'packages': {'a': {'resolved': 'http://registry.npmjs.org//a.example/a.tgz'}}}`, "1 ?"},
		{"a list for a string", `{'packages': {'a': {'resolved': ['https://registry.npmjs.org']}}}`, "1 ?"},
		{"a workspace", `{'packages': {'node_modules/a': {'resolved': 'packages/a', 'link': true}}}`, ""},
		{"a shorthand beside a workspace", "{'packages': {'a': {'link': true},\n'b': {'resolved': 'packages/a', 'link': false}}}", "2 github.com"},
		{"a URL for a version", `{'packages': {'node_modules/a': {'version': 'https://a.example/'}}}`, "1 a.example"},
		{"a URL for a name", `{'packages': {'node_modules/a': {'name': 'https://a.example/#'}}}`, "1 ?"},
		{"a URL for a folder", `{'packages': {'node_modules/https:a.example#': {'version': '1.0.0'}}}`, "1 ?"},
		{"a dependency without an entry", `{'packages': {'a': {'dependencies': {'b': 'gitlab:a/b'}}}}`, "1 gitlab.com"},
		{"the first format", "{'dependencies': {'a': {'version': '1.0.0', 'dependencies': {'dependencies': {\n'version': 'github:a/b#1',\n" +
			"'resolved': 'https://a.example/',\n'requires': {'c': 'git://b.example/c'}}}}}}", "2 github.com, 3 a.example, 4 plain b.example"},
		{"outside both formats", "{'resolved': 'https://a.example/',\n'a': {'resolved': 'https://b.example/'}}", "1 a.example, 2 b.example"},
		{"a key twice", `{'packages': {}, 'packages': {}}`, "has a key twice"},
		{"empty", " ", "is no JSON object"},
	},
	"npm-shrinkwrap.json": {{"another host", `{'packages': {'a': {'resolved': 'https://a.example/'}}}`, "1 a.example"}},
	"yarn.lock": {
		{"no entries", yarn1Heading, ""},
		{"the registry", yarn1Heading + "a, 'a@>= 1', a@^1:\n  version '1.0.0'\n  resolved 'https://registry.yarnpkg.com/a#1'\n" +
			"  integrity sha512-a/b+c==\n  dependencies:\n    '@a/b' '^1'\n    resolved latest\n", ""},
		{"another host", yarn1Heading + "a@1:\n  resolved 'https://a.example/'\n", "4 a.example"},
		{"as npm writes it", yarn1Heading + `'a@1':` + "\n" + `  'r\u0065solved' 'https://\u0061.example/'`, "4 a.example"},
		{"a dependency without an entry", yarn1Heading + "a@1:\n  dependencies:\n    b a/b\n", "5 github.com"},
		{"a URL for a dependency's name", yarn1Heading + "a@1:\n  dependencies:\n    'https://a.example/#' '1'\n", "5 ?"},
		{"two pairs on a line", yarn1Heading + "a@1:\n  version '1' resolved 'https://a.example/'\n", "is not in Yarn's format"},
		{"YAML that Yarn 1 reads otherwise", "a@1:\n  x: y resolved 'https://a.example/'\n", "is not in Yarn's format"},
		{"YAML under the old heading", yarn1Heading + "__metadata:\n  version: 8\n", "is not in Yarn's format"},
		{"a conflict", yarn1Heading + "<<<<<<< ours\n", "has a merge conflict"},
		{"Yarn 2, the registry", yarn2Heading + "'@a/b@npm:^1':\n  resolution: '@a/b@npm:1.0.0'\n  dependencies:\n    c: 'npm:^1'\n", ""},
		{"Yarn 2, git", yarn2Heading + "a:\n  resolution: '@a/b@https://a.example/b.git#commit=1'\n", "7 a.example"},
		{"Yarn 2, an archive", yarn2Heading + "a:\n  resolution: 'a@npm:1.0.0::__archiveUrl=https%3A%2F%2Fa.example%2Fa'\n", "7 a.example"},
		{"Yarn 2 with a key of Yarn 1", yarn2Heading + "a:\n  resolved: https://a.example/\n", "7 a.example"},
	},
	"pnpm-lock.yaml": {
		{"the registry", "packages:\n  a@1.0.0:\n    resolution: {integrity: sha512-a}\n    deprecated: https://a.example/\n" +
			"  b@1.0.0:\n    resolution: {tarball: b/-/b.tgz}\n    dependencies:\n      repo: https://a.example/\n", ""},
		{"an archive", "packages:\n  a@1:\n    resolution: {integrity: x, tarball: https://a.example/a?b}\n", "3 a.example"},
		{"an archive without a scheme", "packages:\n  a@1:\n    resolution: {tarball: //a.example/a}\n", "3 ?"},
		{"an archive in the key", "packages:\n  a@https://a.example/a:\n    resolution: {integrity: x}\n", "3 a.example"},
		{"an archive without an entry", "importers:\n  .:\n    dependencies:\n      a:\n        version: https://a.example/a(b@1)\n      b:\n        version: http-b@1.0.0\n", "5 a.example"},
		{"git's version, which changes with each commit", "importers:\n  .:\n    dependencies:\n      a:\n        version: git+https://git@a.example:a/b#1\n", ""},
		{"an archive without a resolution", "packages:\n  a@1:\n    tarball: https://a.example/\n", "3 a.example"},
		{"the same, reformatted", "packages:\n  a@https://a.example/a:\n    resolution: {integrity: x}\nb: c # d\n", "3 a.example"},
		{"git", "packages:\n  a@1:\n    resolution: {commit: 1, repo: git@a.example:a/b.git, type: git}\n", "3 a.example"},
		{"a runtime", "packages:\n  node@runtime:24:\n    resolution:\n      variants:\n        - resolution:\n            url: https://a.example/\n", "6 a.example"},
		{"a second document", "---\na: 1\n---\nsnapshots:\n  a@1:\n    resolution: {tarball: https://a.example/}\n", "6 a.example"},
		{"a value on two lines", "packages:\n  a@1:\n    resolution:\n      tarball: https://b.example\n        x@a.example/\n", "4 ?"},
		{"escapes", "packages:\n  a@1:\n    resolution:\n      " + `'t\x61rball': 'https://\x61.example/'`, "4 a.example"},
		{"an alias", "x: &x {tarball: https://a.example/}\npackages:\n  a@1:\n    resolution: *x\n", "has a YAML anchor or tag"},
	},
	"bun.lock": {
		{"the registry", `{'workspaces': {'': {'dependencies': {'a': '^1',},},}, 'packages': {
			'a': ['a@1.0.0', '', {'os': ['linux', 'darwin',], 'bin': 'a/b'}, 'sha512-a/b'], 'w': ['w@workspace:packages/w'],
			'r': ['@root:', {}], 't': ['t@vendor/t.tgz', {}], 'b': ['b@1.0.0', 'https://registry.npmjs.org/b', {}, ''],},}`, ""},
		{"another registry", "{ // a comment\n'packages': {'a': ['a@1.0.0', 'https://a.example/a.tgz', {}, '']}}", "2 a.example"},
		{"GitHub", `{'packages': {'a': ['@a/b@github:a/b#1', {}, 'a-b-1']}}`, "1 github.com"},
		{"a dependency", `{'packages': {'a': ['a@1.0.0', '', {'dependencies': {'b': 'https://a.example/'}}]}}`, "1 a.example"},
		{"a comment that only Bun ends", "{ // \u2028 'packages': {}\n}", "has a Unicode line separator"},
	},
	"Cargo.lock": {
		{"crates.io", "[[package]]\nsource = 'registry+https://github.com/rust-lang/crates.io-index'\n[[package]]\n" +
			"source = 'sparse+https://index.crates.io/'\n[[patch.unused]]\nsource = 'git+https://a.example/'\n", ""},
		{"git on the index's host", "[[package]]\nsource = 'git+https://github.com/rust-lang/crates.io-index#1'\n", "2 github.com"},
		{"another index there", "[[package]]\nsource = 'registry+https://github.com/rust-lang/crates.io-index/../../a/b'\n", "2 github.com"},
		{"an inline table with escapes", `package = [{'s\u006furce' = 'git+https://\u0061.example/'}]`, "1 a.example"},
		{"a list of fields", `package = [['a', '1.0.0', 'git+https://a.example/']]`, "1 a.example"},
		{"broken", "[[package]\n", "is not valid TOML"},
	},
	"uv.lock": {
		{"PyPI", "[[package]]\nsource = { registry = 'https://pypi.org/simple' }\nsdist = { url = 'https://files.pythonhosted.org/a', " +
			"hash = 'sha256:1', upload-time = '2025-01-01T00:00:00Z' }\n[[package]]\nsource = { editable = '.' }\n", ""},
		{"one wheel elsewhere", "[[package]]\nwheels = [\n{ url = 'https://files.pythonhosted.org/a' },\n{ url = 'https://a.example/' },\n]\n", "4 a.example"},
		{"git, and another index", "[[package]]\nsource.git = 'https://a.example/'\n[[package]]\n[package.source]\nregistry = 'https://test.pypi.org/'\n",
			"2 a.example, 5 test.pypi.org"},
		{"an early version", "[[distribution]]\nsource = 'git+https://a.example/'\n", "2 a.example"},
	},
	"poetry.lock": {
		{"PyPI and a folder", "[[package]]\ndescription = '''\n[package.source]\nurl = 'https://a.example/'\n'''\n[package.source]\nurl = '../a'\n", ""},
		{"another index", "[[package]]\n[package.source]\ntype = 'legacy'\nurl = 'https://a.example/simple'\n", "4 a.example"},
		{"a dependency", "[[package]]\n[package.dependencies]\nurl = '>=1'\na = [{git = 'git@a.example:a/b'}]\n", "4 a.example"},
	},
	"Gemfile.lock": {
		{"RubyGems and a folder", "PATH\n  remote: .\n\nGEM\n  remote: https://rubygems.org/ \n  specs:\n    a (1.0)\n\nBUNDLED WITH\n   2.5.0\n", ""},
		{"a second remote", "GEM\n  remote: https://rubygems.org/\n  remote: https://a.example/\n", "3 a.example"},
		{"git", "GIT\n  remote: git@github.com:a/b.git\n", "2 github.com"},
		{"something else", "source 'https://a.example/'\n", "is not in Bundler's format"},
	},
	"composer.lock": {
		{"Packagist", `{'packages': [{'source': {'url': 'https://github.com/a/b.git'}, 'dist': {'url': 'https://api.github.com/repos/a/b/zipball/1'},
			'notification-url': 'https://packagist.org/downloads/', 'homepage': 'https://a.example/', 'funding': [{'url': 'https://a.example/'}],
			'support': {'source': 'https://a.example/'}}, {'dist': {'type': 'path', 'url': 'packages/a'}}]}`, ""},
		{"a fork", "{'packages': [{'notification-url': 'https://packagist.org/downloads/'}],\n" +
			"'packages-dev': [{'source': {'url': 'https://github.com/a/b.git'}}]}", "2 github.com"},
		{"another host, whatever the mark", `{'packages': {'a': {'dist': {'url': 'https:\/\/a.example\/'}, 'notification-url': 'https://packagist.org/downloads/'}}}`, "1 a.example"},
		{"a mirror", `{'packages': [{'dist': {'mirrors': [{'url': 'https://a.example/%package%', 'preferred': true}]}}]}`, "1 a.example"},
	},
}

func TestEachFormatGivesThePlacesThatItFetchesFrom(t *testing.T) {
	savers := map[string]func(string) string{
		"clean":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	}
	for _, f := range formats {
		if f.read != nil && len(locks[f.name]) == 0 {
			t.Errorf("%s has no cases", f.name)
		}
		for _, l := range locks[f.name] {
			for saved, save := range savers {
				uses, err := f.uses([]byte(save(strings.ReplaceAll(l.content, "'", `"`))))
				got := strings.Join(lo.Map(uses, func(u use, _ int) string { return fmt.Sprint(u.line, " ", short(u.source)) }), ", ")
				if err != nil {
					got = strings.TrimSuffix(err.Error(), ", so it can't be checked")
				}
				if got != l.want {
					t.Errorf("%s, %s, %s: got %q, want %q", f.name, l.about, saved, got, l.want)
				}
			}
		}
	}
}
