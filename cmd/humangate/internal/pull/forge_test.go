package pull

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"humangate/forge"
)

func TestListsAreReadToTheirLastPage(t *testing.T) {
	const pages = 3
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.Query().Get("page"))
		if n < pages {
			w.Header().Set("Link", `<elsewhere>; rel="next"`)
		}
		repos := fmt.Sprintf(`[{"id": %d, "open_issues_count": 1, "permissions": {"push": true}},
			{"id": 10, "open_issues_count": 1, "permissions": {"push": true}, "archived": true}, {"id": 11, "open_issues_count": 1}]`, n)
		switch {
		case strings.HasSuffix(r.URL.Path, "/pulls"):
			fmt.Fprintf(w, `[{"number": %d}, {"number": 1}]`, n)
		case strings.HasSuffix(r.URL.Path, "/search"):
			fmt.Fprintf(w, `{"data": %s}`, repos)
		default:
			fmt.Fprint(w, repos)
		}
	}))
	defer site.Close()
	t.Setenv("HUMANGATE_TOKEN", "secret")
	for _, k := range []kind{kindGitea, kindGitHub} {
		c, err := connect(t.Context(), server{origin: site.URL, kind: k})
		if err != nil {
			t.Fatal(err)
		}
		f := Forge{finder: &finder{}, client: c}
		if repos, err := f.Repos(t.Context(), forge.Repo{}); err != nil || len(repos) != pages {
			t.Errorf("%s has the repositories %+v (%v)", c.api.Root, repos, err)
		}
		if pulls, err := f.Open(t.Context(), forge.Repo{Owner: "acme", Name: "kb"}); err != nil || len(pulls) != pages {
			t.Errorf("%s has the pull requests %v (%v)", c.api.Root, pulls, err)
		}
	}
}
