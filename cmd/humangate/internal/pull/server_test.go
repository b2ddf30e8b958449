package pull

import (
	"testing"

	"humangate/forge"
)

func TestRemotesAsPeopleWriteThem(t *testing.T) {
	t.Parallel()
	for remote, want := range map[string]string{
		"https://github.com/acme/kb.git":            "https://github.com",
		"https://GitHub.com:443/acme/kb/":           "https://github.com",
		"git@github.com:acme/kb.git":                "https://github.com",
		"ssh://ssh.github.com:443/acme/kb":          "https://github.com",
		"ssh://git@forge.example:2222/acme/kb.git":  "https://forge.example",
		"forge.example:/acme/kb":                    "https://forge.example",
		"http://forge.example:3000/git/acme/kb.git": "http://forge.example:3000/git",
		"/srv/acme/kb.git":                          "",
		"../acme/kb":                                "",
		"file:///srv/acme/kb.git":                   "",
		"git://forge.example/acme/kb.git":           "",
		"https://forge.example/kb.git":              "",
	} {
		s, repo, ok := parseRemote(remote)
		if s.url() != want || ok != (want != "") || ok && repo != (forge.Repo{Owner: "acme", Name: "kb"}) {
			t.Errorf("%s is %q, %+v; want %q", remote, s.url(), repo, want)
		}
	}
}

func TestWhichTokenGoesWhere(t *testing.T) {
	t.Parallel()
	const gitea, enterprise = "https://gitea.example", "https://ghe.example"
	for _, c := range []struct{ remote, gitea, github, link, want string }{
		{gitea: gitea, link: gitea + "/acme/kb/pulls/1", want: "own"},
		{gitea: gitea + "/", link: "HTTPS://Gitea.Example:443/acme/kb/pulls/1/files?w=1#x", want: "own"},
		{gitea: gitea + "/git", link: gitea + "/git/acme/kb/pulls/1", want: "own"},
		{github: enterprise, link: enterprise + "/acme/kb/pull/1", want: "own"},
		{remote: gitea + "/acme/kb", link: gitea + "/other/repo/pulls/1", want: "own"},
		{remote: "ssh://gitea.example:2222/acme/kb", link: gitea + "/git/acme/kb/pulls/1", want: "own"},
		{remote: "git@github.com:acme/kb", link: "https://github.com/acme/kb/pull/1", want: "own"},

		// Nothing says that HUMANGATE_TOKEN is for github.com.
		{link: "https://github.com/acme/kb/pull/1", want: "gh"},
		{gitea: gitea, link: "https://www.github.com/acme/kb/pull/1", want: "gh"},
		{github: enterprise, link: "https://github.com/acme/kb/pull/1"},

		{gitea: gitea, link: "http://gitea.example/acme/kb/pulls/1"},
		{gitea: gitea, link: gitea + ":8443/acme/kb/pulls/1"},
		{gitea: gitea, link: gitea + ".other.example/acme/kb/pulls/1"},
		{gitea: gitea, link: gitea + "@other.example/acme/kb/pulls/1"},
		{gitea: gitea + "/git", link: gitea + "/wiki/acme/kb/pulls/1"},
		{gitea: gitea, link: gitea + "/../../pulls/1"},
		{remote: "git@gitea.example:acme/kb", link: "http://gitea.example/acme/kb/pulls/1"},
		{remote: "ssh://gitea.example:2222/acme/kb", link: gitea + ":2222/acme/kb/pulls/1"},
		{link: "http://github.com/acme/kb/pull/1"},
		{link: "https://other.ghe.com/acme/kb/pull/1"},
	} {
		env := map[string]string{"HUMANGATE_GITEA_URL": c.gitea, "HUMANGATE_GITHUB_URL": c.github, "HUMANGATE_TOKEN": " own\r\n", "GH_TOKEN": "gh"}
		getenv := func(name string) string { return env[name] }
		all, err := configured(getenv)
		if err != nil {
			t.Fatal(err)
		}
		if own, _, ok := parseRemote(c.remote); ok {
			all = append(all, all.serving(own))
		}
		var got string
		if claimed, _, _, ok := parseLink(c.link); ok {
			if s, err := all.admit(claimed); err == nil {
				if got, _, err = s.token(t.Context(), getenv); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got != c.want {
			t.Errorf("%+v: the token %q was sent", c, got)
		}
	}
}

func TestAnSSHRemoteUsesTheForgeConfiguredOnItsHost(t *testing.T) {
	t.Parallel()
	remote, _, _ := parseRemote("git@forge.example:acme/kb.git")
	all := servers{{origin: "http://forge.example:3000", kind: kindGitea}}
	if api := all.serving(remote).api(); api != "http://forge.example:3000/api/v1" {
		t.Errorf("the API is at %s", api)
	}
	cloud, _, _ := parseRemote("acme@acme.ghe.com:acme/kb.git")
	if api := all.serving(cloud).api(); api != "https://api.acme.ghe.com" {
		t.Errorf("the API is at %s", api)
	}
}
