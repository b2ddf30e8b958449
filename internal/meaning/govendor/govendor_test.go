package govendor_test

import (
	"strings"
	"testing"

	"humangate/gate"
	"humangate/internal/meaning/govendor"
	"humangate/internal/meaning/ruletest"
)

const (
	kit   = "# code.test/acme/kit v1.0.0\n## explicit; go 1.22\ncode.test/acme/kit\ncode.test/acme/kit/text/wrap\n"
	cloud = "# code.test/acme/kit/cloud v0.3.0\ncode.test/acme/kit/cloud/auth\n"
	both  = kit + cloud
)

func explain(before, after string) (govendor.Explanation, error) {
	var store ruletest.Store
	return govendor.Explain(store.Blobs(), store.Edit(govendor.List, before, after))
}

func TestExplain(t *testing.T) {
	replace := func(old, with string) string { return strings.Replace(both, old, with, 1) }
	// The paths are below vendor/code.test/acme/. Each case also holds with the lists swapped.
	for _, c := range []struct{ name, before, after, explained, not string }{
		{"a version changes", both, replace("v1.0.0", "v1.1.0"),
			"kit/a.go kit/LICENSE kit/text/wrap/a.go kit/static/a.css kit/cloudy/a.txt",
			"kit/cloud/auth/a.go kit/cloud/LICENSE kit/cloud/a.go kitchen/a.go kit LICENSE KIT/a.go"},
		{"a nested module's version changes", both, replace("v0.3.0", "v0.4.0"),
			"kit/cloud/auth/a.go kit/cloud/LICENSE", "kit/a.go kit/LICENSE kit/cloud kit/cloudy/a.go"},
		{"a replacement comes", both, replace("v1.0.0", "v1.0.0 => code.test/fork v1.0.0"), "kit/a.go", "kit/cloud/auth/a.go"},
		{"a replacement changes", replace("v1.0.0", "v1.0.0 => ../a"), replace("v1.0.0", "v1.0.0 => ../b c"), "kit/a.go", "kit/cloud/auth/a.go"},
		{"a module comes", kit, both, "kit/cloud/auth/a.go kit/cloud/LICENSE", "kit/a.go kit/LICENSE"},
		{"the list comes", "", kit, "kit/a.go kit/text/wrap/a.go", "other/a.go LICENSE"},
		{"a package comes", kit, kit + "code.test/acme/kit/net/dial\n",
			"kit/net/dial/a.go kit/net/dial/.gitattributes kit/net/dial/roots/all.pem kit/net/LICENSE.txt kit/net/PATENTS",
			"kit/net/dial/unlisted/a.go kit/net/a.go kit/net/run.sh kit/net/license kit/net/dialer/a.go kit/LICENSE kit/a.go"},
		{"a package comes beside one that stays", kit, kit + "code.test/acme/kit/text/pad\n",
			"kit/text/pad/a.go", "kit/text/LICENSE kit/text/wrap/a.go"},
		{"a package comes above one that stays", kit, kit + "code.test/acme/kit/text\n",
			"kit/text/a.go kit/text/words/en.txt", "kit/text/wrap/a.go kit/text/wrap/a.s kit/text/wrap/rules/en.txt"},
		{"a package comes in a module whose root is none", cloud, cloud + "code.test/acme/kit/cloud/disk\n",
			"kit/cloud/disk/a.go", "kit/cloud/LICENSE kit/cloud/a.txt"},
		{"a package becomes a module", kit, "# code.test/acme/kit v1.1.0\ncode.test/acme/kit\n# code.test/acme/kit/text v1.0.0\ncode.test/acme/kit/text/wrap\n",
			"kit/a.go kit/text/LICENSE kit/text/wrap/a.go", "other/a.go"},
		{"a package lies in another module's folder", cloud + kit + "code.test/acme/kit/cloud/old\n", cloud + strings.Replace(kit, "v1.0.0", "v1.1.0", 1) + "code.test/acme/kit/cloud/old\n",
			"kit/cloud/old/a.go", "kit/cloud/auth/a.go kit/cloud/LICENSE"},

		{"only notes change", both, "## workspace\n" + replace("explicit; go 1.22", "go 1.23"), "", "kit/a.go"},
		{"only the order changes", both, cloud + kit, "", "kit/a.go kit/cloud/auth/a.go"},
		{"only the layout changes", both, "\ufeff" + strings.ReplaceAll(replace(" v1", "  v1"), "\n", " \r\n\r\n"), "", "kit/a.go kit/cloud/auth/a.go"},
		{"replacements that are not in use", both, both + "# code.test/acme/kit => ../kit\n# code.test/acme/kit v0.1.0 => ../old\n", "", "kit/a.go"},
		{"a second version without packages", both, both + "# code.test/acme/kit v9.0.0\n", "", "kit/a.go"},
		{"a short module", both, both + "# code.test v1.0.0\n", "", "kit/a.go other/a.go LICENSE"},
		{"a short module with a package", both, both + "# code.test v1.0.0\ncode.test\n",
			"other/a.go", "kit/a.go kit/static/a.css kit/text/LICENSE kit/cloud/LICENSE kit/cloud/auth/a.go"},
		{"a short module takes a package", kit, "# code.test/acme/kit v1.0.0\ncode.test/acme/kit\n# code.test v1.0.0\ncode.test/acme/kit/text/wrap\n",
			"", "kit/a.go kit/text/wrap/a.go"},
		{"a short module takes a module's root", kit, "# code.test/acme/kit v1.0.0\ncode.test/acme/kit/text/wrap\n# code.test v1.0.0\ncode.test/acme/kit\n",
			"", "kit/a.go kit/text/wrap/a.go"},
		{"a long module", kit, kit + "# code.test/acme/kit/text v1.0.0\n", "", "kit/text/wrap/a.go kit/text/LICENSE"},
		{"a long module with a package", kit, kit + "# code.test/acme/kit/text/wrap v1.0.0\ncode.test/acme/kit/text/wrap/new\n",
			"kit/text/wrap/new/a.go", "kit/text/wrap/a.go"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, lists := range [][2]string{{c.before, c.after}, {c.after, c.before}} {
				explains, err := explain(lists[0], lists[1])
				if err != nil {
					t.Fatal(err)
				}
				if !explains(govendor.List, true) || explains("vendor/a.go", false) || explains("code.test/acme/kit/a.go", false) {
					t.Error("want the list explained, and nothing beside it or outside vendor/")
				}
				for want, paths := range map[bool]string{true: c.explained, false: c.not} {
					for p := range strings.FieldsSeq(paths) {
						if got := explains(gate.Path("vendor/code.test/acme/"+p), false); got != want {
							t.Errorf("%s is explained: %v, from\n%s\nto\n%s", p, got, lists[0], lists[1])
						}
					}
				}
			}
		})
	}
}

func TestOnlyWhatIsListedAfterwardsExplainsAWrittenFile(t *testing.T) {
	const dial = "code.test/acme/kit/net/dial\n"
	bumped := strings.Replace(kit, "v1.0.0", "v1.1.0", 1)
	for _, c := range []struct{ name, before, after, written, onlyDeleted string }{
		{"a version changes", kit + dial, bumped, "kit/a.go kit/text/wrap/a.go kit/net/dial/a.txt", ""},
		{"a module comes", kit, both, "kit/cloud/auth/a.go kit/cloud/LICENSE", ""},
		{"a package comes", kit, kit + dial, "kit/net/dial/a.go kit/net/dial/roots/all.pem kit/net/LICENSE", ""},
		{"a module joins another", both, bumped + "code.test/acme/kit/cloud/auth\n", "kit/cloud/auth/a.go", ""},
		{"a package goes", kit + dial, kit, "", "kit/net/dial/a.go kit/net/dial/roots/all.pem kit/net/LICENSE"},
		{"a module goes above one that stays", both, cloud, "", "kit/a.go kit/LICENSE kit/text/wrap/a.go"},
		{"the list goes", kit, "", "", "kit/a.go kit/LICENSE kit/static/a.css"},
	} {
		explains, err := explain(c.before, c.after)
		if err != nil {
			t.Fatal(err)
		}
		for want, paths := range map[bool]string{true: c.written, false: c.onlyDeleted} {
			for name := range strings.FieldsSeq(paths) {
				if p := gate.Path("vendor/code.test/acme/" + name); explains(p, true) != want || !explains(p, false) {
					t.Errorf("%s: %s may be written: %t, and deleted: %t", c.name, name, explains(p, true), explains(p, false))
				}
			}
		}
	}
}

func TestAListInDoubtExplainsNothing(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{kit, kit + "<<<<<<< HEAD\n", "can't be read, as line 5 is neither a module nor a package"},
		{kit + "<<<<<<< HEAD\n", kit, "can't be read, as line 5 of its old version is neither a module nor a package"},
		{kit, kit + "# code.test/b\n", "line 5 is neither"},
		{kit, kit + "# code.test/b latest\n", "line 5 is neither"},
		{kit, kit + "# code.test/b v1.0.0 =>\n", "line 5 is neither"},
		{kit, kit + "# code.test/b v1.0.0 edited\n", "line 5 is neither"},
		{kit, kit + " # code.test/b v1.0.0\n", "line 5 is neither"},
		{kit, kit + "code.test/acme/kit/../other\n", "line 5 is neither"},
		{kit, "code.test/b\n", "line 1 lists a package outside its module"},
		{kit, kit + "code.test/acme/kitchen\n", "line 5 lists a package outside its module"},
		{kit, kit + "# code.test v1.0.0\ncode.test/acme/kit\n", "line 6 lists a package again"},
		{kit, kit + "# code.test/acme/kit v2.0.0\ncode.test/acme/kit/new\n", "line 6 takes a package from a second version of its module"},
		{kit, kit + strings.Repeat("\n", 2<<20), "is too large to check"},
	} {
		if _, err := explain(c.before, c.after); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.200q: got %v, want %q", c.after, err, c.want)
		}
	}
}

func BenchmarkDeepPaths(b *testing.B) {
	deep := "code.test/acme/kit" + strings.Repeat("/a", 100_000)
	for b.Loop() {
		if explains, err := explain(kit, kit+deep+"\n"); err != nil || !explains(gate.Path("vendor/"+deep+"/a.go"), true) {
			b.Fatal("not explained", err)
		}
	}
}
