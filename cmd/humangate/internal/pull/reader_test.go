package pull

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"humangate/forge"
)

func TestAReaderIsAPersonOrElseAToken(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "narrow") {
			http.Error(w, `{"message": "token does not have at least one of required scope(s): [read:user]"}`, http.StatusForbidden)
			return
		}
		_, _ = io.WriteString(w, `{"id": 3, "login": "writer"}`)
	}))
	defer site.Close()
	reader := func(token string, repo int64) string {
		r := Request{client: &client{api: wire.Client(site.URL, token)}, repo: forge.Repo{ID: repo}}
		name, err := r.Reader(t.Context())
		if err != nil || strings.Contains(name, token) {
			t.Fatalf("the reader is %q, %v", name, err)
		}
		return name
	}
	if reader("old", 1) != reader("new", 1) || reader("old", 1) == reader("old", 2) {
		t.Error("a person's marks don't go by the person and the repository")
	}
	if once := reader("narrow-a", 1); once != reader("narrow-a", 1) || once == reader("narrow-b", 1) {
		t.Error("a token that may not ask whose it is doesn't stand for the person")
	}
}
