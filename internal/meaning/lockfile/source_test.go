package lockfile

import "testing"

// short names a source in a table: its host, "" for none, "?" for a doubt, and "plain" before a host without encryption.
func short(s source) string {
	switch {
	case s.doubt != "":
		return "?"
	case s.plain:
		return "plain " + s.host
	}
	return s.host
}

func checkAll(t *testing.T, read func(string) source, cases map[string][]string) {
	t.Helper()
	for want, addresses := range cases {
		for _, address := range addresses {
			if got := short(read(address)); got != want {
				t.Errorf("%q is from %q, want %q", address, got, want)
			}
		}
	}
}

func TestAnAddressIsReadOnlyWhereAllParsersAgree(t *testing.T) {
	checkAll(t, locate, map[string][]string{
		"": {"", ".", "../a", "vendor/a b.tgz", "/srv/a", `C:\a`, "c:/a", "file:a", "file:../a", "file:///srv/a", "git+file:///srv/a"},
		"a.example": {
			"https://a.example", "https://a.example/x?y#z", "HTTPS://A.Example/", "https://a.example:443/", " https://a.example/ ",
			"https://user:secret@a.example/", "https://${TOKEN}@a.example/", "https://me%40b.example:x@a.example/",
			"https://pypi.org@a.example/", "https://pypi.org:443@a.example/", "https://a.example/@pypi.org/", "https://a.example//x",
			"git+https://a.example/x#1", "sparse+https://a.example/", "ssh://git@a.example:22/x", "git+ssh://git@a.example/x?branch=a%2Fb",
			"git@a.example:x/y.git", "a.example:x", "git+ssh://git@a.example:x/y.git",
		},
		"a.example:8443":  {"https://a.example:8443/"},
		"a.example.":      {"https://a.example./"},
		"plain a.example": {"http://a.example/", "http://a.example:80/", "git://a.example/x", "git+http://a.example/x"},
		"[::1]:4873":      {"https://[::1]:4873/"},
		"work":            {"git@work:x/y"},
		"github.com":      {"https://codeload.github.com/a/b/tar.gz/1", "https://api.github.com/repos/a/b/zipball/1"},
		"?": {
			`https://a.example\@pypi.org/`, `https://pypi.org\@a.example/`, `https:\\a.example\x`, `https://pypi.org\.a.example/`,
			"https://a.example#@pypi.org/", "https://a.example?@pypi.org/", "https://a@b@pypi.org/", "https://user:sec/ret@a.example/",
			"https:a.example", "https:/a.example", "https:///a.example", "//a.example/x", `\\a.example\x`, `/\a.example`, "/\t/a.example",
			"ht\ttps://a.example/", "https://pypi.org\n.a.example/", "\u00a0https://a.example/", "./x://a.example",
			"https://pypi%2eorg/", "https://pypi.org。a.example/", "https://ｐypi.org/", "https://pypi.org:x/", "https://pypi.org:4430000/",
			"file://a.example/x", "file:////a.example/x", "s3://bucket", "ext::sh -c x", "a.example::x", "git@https:a.example",
			"ssh://a.example%2f@github.com/x", "ssh://github.com/x@[a.example]/y", "ssh://github.com/x%40%5Ba.example%5D/y",
			"ssh://-oProxyCommand/x", "git+ssh://github.com/x@a.example:y",
			"git+ssh://a.example:x@github.com", "git@github.com:x@a.example/y", "git+ssh://git@github.com:x@a.example/y",
		},
	})
}

func TestASpecIsReadAsNPMAndYarnDo(t *testing.T) {
	checkAll(t, locateSpec, map[string][]string{
		"": {
			"1.2.3", "^1 || >=2 <3", "latest", "*", "npm:^1", "npm:a@1", "npm:@a/b@^1", "npm:@a/b", "workspace:*", "workspace:packages/a",
			"catalog:", "link:../a", "portal:a/b", "file:a/b", "./a/b", "~/a", "a/b/c", "a.tgz#0123",
			"patch:a@npm%3A1.0.0#./patches/a.patch::version=1.0.0&hash=1", "patch:@a/b@npm%3A1#optional!builtin<compat/b>",
		},
		"github.com": {"github:a/b", "GitHub:a/b#v1", "a/b", "a/b.js#main", "a/b#semver:^1", "git@github.com:a/b.git", "npm:x@a/b"},
		"gitlab.com": {"gitlab:a/b"},
		"a.example": {
			"https://a.example/x.tgz", "npm:x@https://a.example/x.tgz", "virtual:01#https://a.example/x.tgz",
			"npm:1.0.0::__archiveUrl=https%3A%2F%2Fa.example%2Fx.tgz", "npm:1.0.0::x=1&%5f_archiveUrl=https://a.example/",
			"patch:x@https%3A//a.example/x.tgz#./x.patch", "patch:x@npm%3A1%3A%3A__archiveUrl=https%253A%252F%252Fa.example%252F#./x.patch",
		},
		"?": {
			"a.example/x:y", "a.example/x#semver:1", "git@a.example/x.git", "x@https://a.example/", "x@a/b", "a#/b", `\a/b`, "//a.example/x", "http:a.example",
			"npm:1::__archiveUrl=.a.example/x", "npm:1::__archiveUrl=https://b.example/&__archiveUrl=https://a.example/", "npm:1::%",
			"patch:x@%#y", "link://a.example/x", "plugin:1", "plugin://a.example/", "npm:npm:npm:npm:npm:npm:npm:npm:npm:1",
		},
	})
}

func TestAPluginsProtocolIsOneSource(t *testing.T) {
	if locateSpec("plugin:1") != locateSpec("plugin:2") || locateSpec("plugin:1") == locateSpec("other:1") {
		t.Error("want one source for each protocol")
	}
	if locateSpec("https:a.example") == locateSpec("https:b.example") {
		t.Error("want one source for each unclear URL")
	}
}
