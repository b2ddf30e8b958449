package github

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/google/go-github/v66/github"

	"humangate/forge"
	"humangate/gate"
)

// New calls nobody, so these addresses are only computed.
func TestWhereEachGitHubHasItsPagesAndItsAPI(t *testing.T) {
	t.Parallel()
	repo := forge.Repo{ID: 1, Owner: "acme", Name: "kb"}
	for _, c := range []struct{ configured, site, api string }{
		{"", "https://github.com", "https://api.github.com/"},
		{" https://GitHub.com/ ", "https://github.com", "https://api.github.com/"},
		{"https://www.github.com:443", "https://github.com", "https://api.github.com/"},
		{"https://api.github.com", "https://github.com", "https://api.github.com/"},
		{"https://acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com/"},
		{"https://api.acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com/"},
		{"https://git.example.com", "https://git.example.com", "https://git.example.com/api/v3/"},
		{"https://git.example.com/api/v3/", "https://git.example.com", "https://git.example.com/api/v3/"},
		{"http://api.example.com:8080", "http://api.example.com:8080", "http://api.example.com:8080/api/v3/"},
		{"https://github.com.example.com", "https://github.com.example.com", "https://github.com.example.com/api/v3/"},
	} {
		f, err := New(Options{URL: c.configured, Token: "token"})
		if err != nil {
			t.Fatal(err)
		}
		remote, err := f.Remote(t.Context(), repo)
		if api, page := f.token.BaseURL.String(), f.PullURL(repo, 7); err != nil || api != c.api || page != c.site+"/acme/kb/pull/7" || remote.URL != c.site+"/acme/kb.git" {
			t.Errorf("%q gives the API %s, the page %s and the remote %s, %v", c.configured, api, page, remote.URL, err)
		}
	}
}

func TestBadOptionsAreRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for want, options := range map[string]Options{
		"are needed":     {},
		"or a token":     {AppID: 1},
		"not both":       {AppID: 1, PrivateKey: []byte("hunter2"), Token: "hunter2"},
		"PEM":            {AppID: 1, PrivateKey: []byte("hunter2")},
		"must start":     {URL: "git.example.com", Token: "hunter2"},
		"no user, passw": {URL: "https://bot:hunter2@git.example.com", Token: "token"},
	} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestACustomRoleCountsAsTheOneItIsBuiltOn(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name        string
		permissions map[string]bool
		want        gate.Role
	}{
		{"triage", nil, gate.RoleRead},
		{"release manager", map[string]bool{"pull": true, "push": true, "maintain": true, "admin": false}, gate.RoleMaintain},
		{"Admin", map[string]bool{"pull": true}, gate.RoleRead},
		{"unheard of", nil, gate.RoleNone},
	} {
		if got := role(c.name, &sdk.User{Permissions: c.permissions}); got != c.want {
			t.Errorf("%q is role %d, want %d", c.name, got, c.want)
		}
	}
}

func TestTheMemoryForConditionalRequestsIsBounded(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		size := 1000
		if strings.Contains(req.URL.Path, "/issues/999/") {
			size = 10000
		}
		w.Header().Set("ETag", `"same"`)
		fmt.Fprintf(w, `[{"id": 1, "body": %q}]`, strings.Repeat("x", size))
	}))
	t.Cleanup(server.Close)
	f, err := New(Options{URL: server.URL, Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	const budget = 20000
	f.comments = newMemory[[]forge.Comment](budget)
	for number := 950; number <= 999; number++ {
		if comments, err := f.Comments(t.Context(), forge.Repo{Owner: "acme", Name: "kb"}, number); err != nil || len(comments) != 1 {
			t.Fatal(comments, err)
		}
	}
	text := 0
	for q, item := range f.comments.answers.Items() {
		if text += len(item.Value().value[0].Body); strings.Contains(q.path, "/999/") {
			t.Error("one large reply pushed out the rest")
		}
	}
	if text < budget/4 || text > budget {
		t.Errorf("the memory holds %d bytes of text, with a budget of %d", text, budget)
	}
}
