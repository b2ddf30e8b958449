package admin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"humangate/config"
)

func TestAFailedWriteIsSentOnceAndNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status     int // 0 cuts the connection
		body, says string
		refused    bool
	}{
		{403, `{"message": "not for the-token"}`, "the forge answers POST /hooks with 403: not for ...", true},
		{422, `{"message": "it exists"}`, "the forge answers POST /hooks with 422: it exists", false},
		{502, `<html>`, "the forge answers POST /hooks with 502: Bad Gateway", false},
		{429, ``, "the forge's rate limit is reached until ", true},
		{201, `<html>`, "the forge's answer to POST /hooks can't be read: ", false},
		{0, ``, "the forge at HOST doesn't answer: ", false},
	} {
		var sent atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if sent.Add(1); c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		t.Cleanup(server.Close)
		err := newAPI(server.URL, config.NewSecret("the-token")).call(t.Context(), http.MethodPost, "/hooks?a=1", hook{}, new(hook))
		says := strings.Replace(c.says, "HOST", server.Listener.Addr().String(), 1)
		if !strings.HasPrefix(fmt.Sprint(err), says) || Refused(err) != c.refused || sent.Load() != 1 {
			t.Errorf("%d: sent %d times, refused %t, and says %q; want %q", c.status, sent.Load(), Refused(err), err, says)
		}
	}
}

func TestAFailedClaimDoesNotRepeatTheAppsCode(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{
		http.StatusNotFound: "the forge answers the App's code with 404: Not Found",
		http.StatusCreated:  "the forge's answer to the App's code can't be read: EOF",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		if _, err := ClaimApp(t.Context(), server.URL, Manifest{}, "the-code"); fmt.Sprint(err) != want {
			t.Errorf("got %q, want %q", err, want)
		}
	}
}
