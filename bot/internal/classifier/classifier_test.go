package classifier

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"humangate/gate"
)

const secret = "not-for-the-card"

// serve starts a classifier, and returns its URL with the secret as the password and in the query.
func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return withSecret(server.URL)
}

func withSecret(url string) string {
	return strings.Replace(url, "://", "://bot:"+secret+"@", 1) + "/?key=" + secret
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// wantFailure checks that asking gives no opinion, and an error that is fit for a card.
func wantFailure(t *testing.T, url, want string) {
	t.Helper()
	opinion, err := Ask(t.Context(), url, Question{})
	if err == nil || !strings.Contains(err.Error(), want) || opinion != (gate.Opinion{}) {
		t.Fatalf("got %+v and %v, want an error with %q", opinion, err, want)
	}
	if text := err.Error(); strings.Contains(text, secret) || strings.Contains(text, "127.0.0.1") {
		t.Errorf("the error gives the URL or the answer away: %s", text)
	}
}

// padded returns a valid answer of exactly size bytes.
func padded(size int) string {
	const answer = `{"escalate": false}`
	return answer + strings.Repeat(" ", size-len(answer))
}

func TestTheQuestionIsTheDocumentedJSON(t *testing.T) {
	const want = `{"repository":"team/app","number":7,"diff_sha256":"9b74","files":["a.go","big.bin"],"patch":"+x\n","patch_omits":["big.bin"]}`
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || string(body) != want || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("got a %s of %s as %s (%v)", r.Method, body, r.Header.Get("Content-Type"), err)
		}
		if user, password, _ := r.BasicAuth(); user != "bot" || password != secret {
			t.Errorf("got the user %q and the password %q", user, password)
		}
		answering(http.StatusOK, `{"escalate": false}`)(w, r)
	})
	q := Question{Repository: "team/app", Number: 7, Hash: "9b74", Files: []gate.Path{"a.go", "big.bin"}, Patch: "+x\n", Omitted: []gate.Path{"big.bin"}}
	if _, err := Ask(t.Context(), url, q); err != nil {
		t.Fatal(err)
	}
}

func TestAPlainAnswerIsTheOpinion(t *testing.T) {
	for body, want := range map[string]gate.Opinion{
		`{"escalate": true, "reason": "runs a download"}`: {Escalate: true, Reason: "runs a download"},
		`{"escalate": true}`:                              {Escalate: true},
		`{"escalate": false, "score": 0.1}`:               {},
		padded(64 << 10):                                  {},
	} {
		if got, err := Ask(t.Context(), serve(t, answering(http.StatusOK, body)), Question{}); err != nil || got != want {
			t.Errorf("%.60s: got %+v and %v, want %+v", body, got, err, want)
		}
	}
}

func TestNoOtherAnswerPassesForFalse(t *testing.T) {
	for name, body := range map[string]string{
		"empty":                ``,
		"not JSON":             `<p>` + secret + `</p>`,
		"null":                 `null`,
		"a bare boolean":       `false`,
		"a list":               `[{"escalate": false}]`,
		"misspelt":             `{"escalated": false}`,
		"a null field":         `{"escalate": null}`,
		"text":                 `{"escalate": "false"}`,
		"a number":             `{"escalate": 0}`,
		"given twice":          `{"escalate": true, "escalate": false}`,
		"twice, in other case": `{"escalate": true, "Escalate": false}`,
		"two objects":          `{"escalate": false} {"escalate": true}`,
		"cut short":            `{"escalate": false`,
		"a list as the reason": `{"escalate": false, "reason": ["x"]}`,
		"over 64 KiB":          padded(64<<10 + 1),
	} {
		t.Run(name, func(t *testing.T) { wantFailure(t, serve(t, answering(http.StatusOK, body)), "its answer is not") })
	}
}

func TestOnlyAWholeAnswerWith200Counts(t *testing.T) {
	const pass = `{"escalate": false, "reason": "` + secret + `"}`
	wantFailure(t, serve(t, answering(http.StatusAccepted, pass)), "HTTP 202")
	wantFailure(t, serve(t, answering(http.StatusInternalServerError, pass)), "HTTP 500")
	wantFailure(t, serve(t, http.RedirectHandler(serve(t, answering(http.StatusOK, pass)), http.StatusFound).ServeHTTP), "HTTP 302")
	wantFailure(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "1000")
		answering(http.StatusOK, pass)(w, r)
	}), "its answer is not")
}

func TestAFailureToAskNamesNoURL(t *testing.T) {
	wantFailure(t, serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }), "can't be reached")
	wantFailure(t, withSecret("http://127.0.0.1:no-port"), "URL is not valid")
}

func TestASilentClassifierGetsTenSeconds(t *testing.T) {
	// A pipe that nobody reads stands in for the socket, which would keep the test's clock from running.
	defer func(usual http.RoundTripper) { client.Transport = usual }(client.Transport)
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		defer far.Close()
		client.Transport = &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return near, nil }}
		start := time.Now()
		wantFailure(t, withSecret("http://127.0.0.1"), "took more than 10s")
		if waited := time.Since(start); waited != 10*time.Second {
			t.Errorf("waited %s", waited)
		}
	})
}
