package lockfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning/rule"
	"humangate/internal/meaning/ruletest"
)

const registry = "https://registry.npmjs.org/a"

// npmLock has one package on each line, from the second on.
func npmLock(urls ...string) string {
	entries := lo.Map(urls, func(url string, i int) string { return fmt.Sprintf("\n\"p%d\": {\"resolved\": %q}", i, url) })
	return `{"packages": {` + strings.Join(entries, ",") + "}}"
}

func TestOnlyTheTenLockFilesAreRoutine(t *testing.T) {
	for path, want := range map[gate.Path]bool{
		"go.sum": true, "web/package-lock.json": true, "yarn.lock": true, "pnpm-lock.yaml": true, "bun.lock": true,
		"Cargo.lock": true, "uv.lock": true, "poetry.lock": true, "Gemfile.lock": true, "composer.lock": true,
		"npm-shrinkwrap.json": false, "cargo.lock": false, "my-yarn.lock": false, "yarn.lock/a.js": false, "bun.lockb": false, "": false,
	} {
		if got := Routines[0].Covers(path); got != want {
			t.Errorf("%q: got %v, want %v", path, got, want)
		}
	}
}

func TestANewHostTripsTheGuard(t *testing.T) {
	const name, a, b = "package-lock.json", "https://a.example/1", "https://b.example/1"
	const newA = "2 takes a package from a new host, `a.example`"
	same := func(*ruletest.Store, *rule.Edit) {}
	for about, c := range map[string]struct {
		before, after string
		alter         func(*ruletest.Store, *rule.Edit)
		want          string
	}{
		"a bump":                      {npmLock(registry), npmLock(registry + "2"), same, ""},
		"a host, at its first line":   {npmLock(registry), npmLock(a, a, b), same, newA + "; 4 takes a package from a new host, `b.example`"},
		"a known host":                {npmLock(a), npmLock("ssh://git@A.example/2"), same, ""},
		"a known host, plain":         {npmLock(a), npmLock("http://a.example/1"), same, "2 takes a package from `a.example` without encryption"},
		"no longer plain":             {npmLock("http://a.example/1"), npmLock(a), same, ""},
		"credentials":                 {"", npmLock("https://user:secret@a.example/?token=secret"), same, newA},
		"a doubt":                     {npmLock("//a"), npmLock("//a", "https://user:sec/ret@a.example/"), same, "3 takes a package from a new address whose host is unclear"},
		"a host that was only a link": {`{"packages": {"a": {"funding": {"url": "https://a.example/"}}}}`, npmLock(a), same, newA},
		"added":                       {"", npmLock(registry), same, ""},
		"deleted":                     {npmLock(a), "", same, ""},
		"unparsable":                  {npmLock(), "{\n\"secret\"}", same, "2 is not valid JSON, so it can't be checked"},
		"repaired":                    {"{", npmLock(registry), same, ""},
		"repaired, with a host":       {npmLock(a) + "}", npmLock(a), same, newA + " (its old version can't be read)"},
		"too large":                   {"", npmLock() + strings.Repeat(" ", maxBytes), same, "0 " + rule.ErrTooLarge.Error()},
		"too many hosts": {"", npmLock(lo.Times(maxSources+1, func(i int) string { return fmt.Sprintf("https://h%d.example/", i) })...),
			same, "0 " + errTooManySources.Error()},
		"missing":       {npmLock(), npmLock(registry), func(s *ruletest.Store, e *rule.Edit) { s.Lose(e.After) }, "0 " + rule.ErrMissing.Error()},
		"a symlink":     {npmLock(), "elsewhere", func(_ *ruletest.Store, e *rule.Edit) { e.After.Mode = "120000" }, "0 " + rule.ErrNoFile.Error()},
		"scratch":       {"", npmLock(a), func(_ *ruletest.Store, e *rule.Edit) { e.Counted = false }, newA},
		"in capitals":   {"", npmLock(a), func(_ *ruletest.Store, e *rule.Edit) { e.After.Path = "Package-Lock.JSON" }, newA},
		"renamed to it": {npmLock(a), npmLock(a), func(_ *ruletest.Store, e *rule.Edit) { e.Before.Path = "a.json" }, newA},
		"moved":         {npmLock(a), npmLock(a), func(_ *ruletest.Store, e *rule.Edit) { e.Before.Path = "fixtures/" + name }, newA},
		"renamed away":  {npmLock(), npmLock(a), func(_ *ruletest.Store, e *rule.Edit) { e.After.Path = "a.json" }, ""},
	} {
		var store ruletest.Store
		e := store.Edit(name, c.before, c.after)
		c.alter(&store, &e)
		if !Guards[0].Watches(e) {
			t.Errorf("%s: the file is not watched", about)
		}
		got := strings.Join(lo.Map(store.Check(Guards[0], e), func(f gate.Finding, _ int) string {
			if f.Path != e.Path() {
				t.Errorf("%s: a finding about %s", about, f.Path)
			}
			return fmt.Sprint(f.Line, " ", f.Text)
		}), "; ")
		if got != c.want {
			t.Errorf("%s: got %q, want %q", about, got, c.want)
		}
	}
}

func TestABlobIsReadOnlyIfItIsNeededAndOnlyOnce(t *testing.T) {
	var store ruletest.Store
	blobs := store.Blobs()
	for i, c := range []struct {
		edit  rule.Edit
		reads int
	}{
		{store.Edit("go.sum", "a", "b"), 0},
		{store.Edit("package-lock.json", npmLock(), npmLock(registry)), 1},
		{store.Edit("package-lock.json", npmLock("a/b"), npmLock("a/c")), 2},
		{store.Edit("package-lock.json", npmLock("a/c"), npmLock("a/d")), 1},
	} {
		store.Reads = 0
		findings := Guards[0].Check(blobs, []rule.Edit{c.edit})
		if len(findings) > 0 || store.Reads != c.reads || !Guards[0].Watches(c.edit) || Guards[0].Reads(c.edit) != (c.reads > 0) {
			t.Errorf("edit %d: %v after %d reads, want none after %d", i, findings, store.Reads, c.reads)
		}
	}
}
