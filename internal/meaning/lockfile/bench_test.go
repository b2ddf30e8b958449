package lockfile

import (
	"strconv"
	"strings"
	"testing"
)

// BenchmarkRead reads a lock file of 1 MB in each format. In an entry, ' stands for ", NAME for its name and HASH for a hash.
func BenchmarkRead(b *testing.B) {
	const pnpmEntry = "\n  NAME@1.2.3:\n    resolution: {integrity: sha512-HASH}\n    engines: {node: '>=18'}\n    dependencies:\n      left: 1.0.0\n      right: 2.0.0\n"
	for _, c := range []struct{ about, name, head, entry, tail string }{
		{"npm", "package-lock.json", "{'packages': {", "\n    'node_modules/NAME': {\n      'version': '1.2.3',\n      'resolved': " +
			"'https://registry.npmjs.org/NAME/-/NAME-1.2.3.tgz',\n      'integrity': 'sha512-HASH',\n      'dev': true,\n      'license': 'MIT',\n" +
			"      'dependencies': {\n        'left': '^1.0.0',\n        'right': '^2.0.0'\n      }\n    },", "'': {}}}"},
		{"yarn1", "yarn.lock", yarn1Heading, "\nNAME@^1.2.0:\n  version '1.2.3'\n  resolved 'https://registry.yarnpkg.com/NAME/-/NAME-1.2.3.tgz#0123'\n" +
			"  integrity sha512-HASH\n  dependencies:\n    left '^1.0.0'\n    right '^2.0.0'\n", ""},
		{"yarn2", "yarn.lock", yarn2Heading, "\n'NAME@npm:^1.2.0':\n  version: 1.2.3\n  resolution: 'NAME@npm:1.2.3'\n  dependencies:\n" +
			"    left: 'npm:^1.0.0'\n    right: 'npm:^2.0.0'\n  checksum: HASH\n  languageName: node\n  linkType: hard\n", ""},
		{"pnpm", "pnpm-lock.yaml", "packages:\n", pnpmEntry, ""},
		{"pnpm-reformatted", "pnpm-lock.yaml", "packages: # a comment\n", pnpmEntry, ""},
		{"bun", "bun.lock", "{'packages': {", "\n    'NAME': ['NAME@1.2.3', '', { 'dependencies': { 'left': '^1.0.0', 'right': '^2.0.0' } }, 'sha512-HASH'],\n", "}}"},
		{"cargo", "Cargo.lock", "", "\n[[package]]\nname = 'NAME'\nversion = '1.2.3'\nsource = 'registry+https://github.com/rust-lang/crates.io-index'\n" +
			"checksum = 'HASH'\ndependencies = [\n 'left',\n 'right',\n]\n", ""},
		{"uv", "uv.lock", "", "\n[[package]]\nname = 'NAME'\nsource = { registry = 'https://pypi.org/simple' }\nwheels = [\n" +
			strings.Repeat("    { url = 'https://files.pythonhosted.org/packages/HASH/NAME.whl', hash = 'sha256:HASH', size = 1234 },\n", 8) + "]\n", ""},
		{"poetry", "poetry.lock", "", "\n[[package]]\nname = 'NAME'\nfiles = [\n" + strings.Repeat("    {file = 'NAME.whl', hash = 'sha256:HASH'},\n", 8) + "]\n", ""},
		{"bundler", "Gemfile.lock", "GEM\n  remote: https://rubygems.org/\n  specs:\n", "    NAME (1.2.3)\n      left (~> 1.0)\n", ""},
		{"composer", "composer.lock", "{'packages': [", "\n{'name': 'a/NAME', 'source': {'type': 'git', 'url': 'https://github.com/a/NAME.git'},\n" +
			"'dist': {'url': 'https://api.github.com/repos/a/NAME/zipball/HASH'}, 'notification-url': 'https://packagist.org/downloads/'},", "{}]}"},
	} {
		b.Run(c.about, func(b *testing.B) {
			var text strings.Builder
			entry := strings.ReplaceAll(c.entry, "HASH", strings.Repeat("0123abcd", 10))
			for i := 0; text.Len() < 1<<20; i++ {
				text.WriteString(strings.ReplaceAll(entry, "NAME", "package-"+strconv.Itoa(i)))
			}
			content := []byte(strings.ReplaceAll(c.head+text.String()+c.tail, "'", `"`))
			f, _ := formatOf(c.name)
			b.SetBytes(int64(len(content)))
			b.ReportAllocs()
			for b.Loop() {
				if uses, err := f.uses(content); err != nil || len(uses) > 0 {
					b.Fatal(uses, err)
				}
			}
		})
	}
}
