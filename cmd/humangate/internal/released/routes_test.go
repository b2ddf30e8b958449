package released

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
)

const routesFile = "routes.txt"

// Each request has its route's credentials. Without them a route that is gone
// could not be told from one that refuses: the router gives a longer path to the
// route that ends in a parameter, which refuses in its place.
func TestTheRoutesAreKept(t *testing.T) {
	eachRelease(t, func(t *testing.T, release string) {
		gitea := httptest.NewServer(http.NotFoundHandler()) // no route in the list needs its answer
		t.Cleanup(gitea.Close)
		s := newSite(t, nil)
		s.start("HUMANGATE_GITEA_URL="+gitea.URL, "HUMANGATE_GITEA_TOKEN=a-token-for-gitea",
			"HUMANGATE_GITEA_WEBHOOK_SECRET="+s.github.Options().WebhookSecret,
			"HUMANGATE_GITEA_CLIENT_ID=humangate", "HUMANGATE_GITEA_CLIENT_SECRET=a-secret-for-gitea")
		card := s.Add(rig.Files("src", 10)).WaitState("waiting")
		fill := strings.NewReplacer("{gate}", card.GateID, "{repo}", s.Repo.Ref().FullName())

		maintainer := s.signIn(s.Maintainer)
		form := maintainer.form("/passkeys").Encode()
		maintainer.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		for _, line := range entries(t, release, routesFile) {
			var method, path string
			var want int
			if _, err := fmt.Sscan(fill.Replace(line), &method, &path, &want); err != nil || isNoRoute(want) {
				t.Fatalf("%q is not a method, a path and the status of a route that exists", line)
			}
			if got, _ := maintainer.try(method, path+"/missing", form); !isNoRoute(got) {
				t.Errorf("%s %s/missing is %d, so this test can't tell whether a route exists", method, path, got)
			}
			if got, answer := maintainer.try(method, path, form); got != want {
				t.Errorf("%s: it is %d now: %.200s", line, got, answer)
			}
		}
	})
}

func isNoRoute(status int) bool {
	return status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}
