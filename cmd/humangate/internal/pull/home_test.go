package pull

import (
	"strings"
	"testing"

	"humangate/forge"
)

func TestWhichForgeANameIsOn(t *testing.T) {
	const gitea, github, other = "https://git.example.com", "https://github.example.com", "https://other.example.com"
	for _, c := range []struct {
		name, gitea, github, token string
		checkout, of               string // its forge and repository
		want                       string // a forge, or words of the error
	}{
		{name: "the checkout's alone", checkout: other, of: "site", want: other},
		{name: "the configured one alone", gitea: gitea, want: gitea},
		{name: "a checkout picks one of two", gitea: gitea, github: github, checkout: github, of: "site", want: github},
		{name: "a checkout of that very repository", gitea: gitea, checkout: other, of: "KB", want: other},
		{name: "an unrelated checkout gets no token", gitea: gitea, checkout: other, of: "site", want: gitea},
		{name: "two, and no checkout", gitea: gitea, github: github, want: "both set"},
		{name: "a token for no known forge", token: "secret", want: "nothing says which forge"},
		{name: "nothing at all", want: publicGitHub},
	} {
		t.Run(c.name, func(t *testing.T) {
			env := map[string]string{"HUMANGATE_GITEA_URL": c.gitea, "HUMANGATE_GITHUB_URL": c.github, "HUMANGATE_TOKEN": c.token}
			getenv := func(name string) string { return env[name] }
			named, err := configured(getenv)
			if err != nil {
				t.Fatal(err)
			}
			f := finder{named: named, own: server{origin: c.checkout}, targets: []target{{repo: forge.Repo{Owner: "acme", Name: c.of}}}}
			s, err := f.home(forge.Repo{Owner: "acme", Name: "kb"}, getenv)
			if s.url() != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) || s.assumed != (c.want == publicGitHub) {
				t.Errorf("got %+v and %v, want %s", s, err, c.want)
			}
		})
	}
}

func TestARepositorysNameStaysInsideItsPath(t *testing.T) {
	if repo, ok := ParseRepo(" acme/.github/\r\n"); !ok || repo.FullName() != "acme/.github" {
		t.Errorf("got %+v (%t)", repo, ok)
	}
	for _, bad := range []string{"", "acme", "a/b/c", "../kb", "acme/..", "acme/kb?x", "acme/k b"} {
		if repo, ok := ParseRepo(bad); ok {
			t.Errorf("%q is read as %+v", bad, repo)
		}
	}
}
