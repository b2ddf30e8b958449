package manifest

import (
	"testing"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

func scripts(pairs string) string { return "{\"scripts\": {\n" + pairs + "\n}}" }

func TestInstallScripts(t *testing.T) {
	checkEdits(t, installScripts, "a/package.json", []edit{
		{"added", "{}", scripts(`"postinstall": "a"`), "2: adds a `postinstall` script"},
		{"a new file", "", scripts("\"prepare\": \"a\",\n\"install\": \"a\",\n\"preinstall\": \"a\""),
			lines("2: adds a `prepare` script", "3: adds an `install` script", "4: adds a `preinstall` script")},
		{"changed", scripts(`"prepare": "a"`), scripts(`"prepare": "a && b"`), "2: changes the `prepare` script"},
		{"given to another hook", scripts(`"prepare": "a"`), scripts(`"postprepare": "a"`), "2: adds a `postprepare` script"},
		{"run when node_modules changes", "{}", scripts(`"dependencies": "a"`), "2: adds a `dependencies` script"},
		{"escaped", "{}", scripts(`"post\u0069nstall": "a"`), "2: adds a `postinstall` script"},
		{"in a repair", scripts(`"prepare": "a",`), scripts(`"prepare": "a"`), "2: adds a `prepare` script"},
		{"kept", scripts(`"prepare": "a"`), scripts(`"test": "b", "prepare": "\u0061"`), ""},
		{"removed", scripts(`"prepare": "a"`), "{}", ""},
		{"not run on install", "{}", scripts(`"prepublishOnly": "a", "Install": "a"`), ""},
		{"no script", "{}", `{"config": {"scripts": {"install": "a"}}, "install": "a"}`, ""},
	})
}

func TestAMovedManifestHasNoOldVersion(t *testing.T) {
	const content = `{"scripts": {"install": "a"}, "dependencies": {"b": "c/d"}}`
	for _, from := range []gate.Path{"fixtures/package.json", "notes.txt"} {
		var s ruletest.Store
		e := rule.Edit{Before: s.File(from, content), After: s.File("Package.json", content)}
		wantFindings(t, s.Check(installScripts, e), "1: is moved here with an `install` script")
		wantFindings(t, s.Check(dependencySources, e), "1: is moved here with a git dependency `b` at `c/d`")
	}
}

func TestInstallFiles(t *testing.T) {
	for path, want := range map[gate.Path]bool{
		"setup.py": true, "a/Setup.py": true, "build.rs": true, "binding.gyp": true, ".npmrc": true, ".yarnrc": true, "a/.yarnrc.yml": true,
		".pnpmfile.cjs": true, ".pnpm\ufb01le.cjs": true, "pip.conf": true, ".cargo/config.toml": true, "a/.cargo/config": true,
		".husky/pre-commit": true, "a/.Husky/_/h": true,
		"test_setup.py": false, "config.toml": false, "a.cargo/config.toml": false, "a.husky/b": false, ".husky": false, "setup.py/a": false,
	} {
		var s ruletest.Store
		if got := len(s.Check(installFiles, s.Edit(path, "", "a"))) > 0; got != want {
			t.Errorf("adding %q: got %v", path, got)
		}
		wantFindings(t, s.Check(installFiles, s.Edit(path, "a", "")), "")
	}
}

func TestInstallFilesSayWhatHappened(t *testing.T) {
	var s ruletest.Store
	withMode := func(v rule.Version, mode string) rule.Version { v.Mode = mode; return v }
	hook := s.File(".husky/a", "a")
	wantFindings(t, s.Check(installFiles,
		s.Edit("setup.py", "", "a"),
		s.Edit(".npmrc", "a", "b"),
		rule.Edit{Before: s.File("a/build.rs", "a"), After: s.File("build.rs", "a")},
		rule.Edit{Before: s.File("setup.py", "a"), After: s.File("old.py", "a")},
		rule.Edit{Before: hook, After: withMode(hook, "100755")},
		rule.Edit{After: withMode(s.File(".cargo", "a"), "120000")},
	), lines(
		"0: is added, and can run on an install or a build",
		"0: is edited, and can change what an install runs or fetches",
		"0: is moved here, and can run on an install or a build",
		"0: changes its mode, and can run as a git hook",
		"0: is added, and can change what an install runs or fetches",
	))
}
