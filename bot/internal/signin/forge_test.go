package signin_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

const (
	clientID     = "the-client"
	clientSecret = "the-client-secret"
	// tokenMark starts every token, so that a test can look for any of them.
	tokenMark = "forge-token-"
)

// fakeForge is the OAuth server and the two API routes that sign-in uses, for one user.
// A code and a refresh token each work once.
type fakeForge struct {
	url string

	mu         sync.Mutex
	grants     map[string]url.Values // by code, the query that the browser brought
	access     string
	refresh    string
	expiresIn  int // seconds, for the next token; 0 is never
	noRefresh  bool
	renewals   int
	down       bool   // the token route fails
	onRenewal  func() // runs while a renewal is under way
	user, repo reply
}

type reply struct {
	status int
	body   string
	header http.Header
}

func newForge(t *testing.T) *fakeForge {
	f := &fakeForge{grants: map[string]url.Values{}, user: reply{status: http.StatusOK, body: `{"id": 7, "login": "maintainer"}`}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /login/oauth/access_token", f.token)
	mux.HandleFunc("GET /api/{version}/user", f.api(&f.user))
	mux.HandleFunc("GET /api/{version}/repositories/42", f.api(&f.repo))
	server := httptest.NewUnstartedServer(mux)
	server.Config.SetKeepAlivesEnabled(false) // an idle connection would keep a test's clock from running
	server.Start()
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

// with runs use while no request is being served.
func (f *fakeForge) with(use func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	use()
}

// authorize is the user allowing the sign-in at address. It returns the code.
func (f *fakeForge) authorize(t *testing.T, address string) string {
	t.Helper()
	text, ok := strings.CutPrefix(address, f.url+"/login/oauth/authorize?")
	query, err := url.ParseQuery(text)
	if !ok || err != nil {
		t.Fatalf("the browser was sent to %s", address)
	}
	code := rand.Text()
	f.with(func() { f.grants[code] = query })
	return code
}

func (f *fakeForge) token(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.down {
		http.Error(w, "failed for "+r.PostFormValue("client_secret"), http.StatusNotImplemented)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if !f.redeem(r) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": %q}`, r.PostForm.Encode())
		return
	}
	f.access, f.refresh = tokenMark+rand.Text(), tokenMark+rand.Text()
	if f.noRefresh {
		f.refresh = ""
	}
	fmt.Fprintf(w, `{"token_type": "bearer", "access_token": %q, "refresh_token": %q, "expires_in": %d}`, f.access, f.refresh, f.expiresIn)
}

func (f *fakeForge) redeem(r *http.Request) bool {
	field := r.PostFormValue
	if field("client_id") != clientID || field("client_secret") != clientSecret {
		return false
	}
	if field("grant_type") == "refresh_token" {
		if f.renewals++; f.onRenewal != nil {
			f.onRenewal()
		}
		return f.refresh != "" && field("refresh_token") == f.refresh
	}
	grant := f.grants[field("code")]
	delete(f.grants, field("code"))
	return grant.Get("code_challenge_method") == "S256" && grant.Get("redirect_uri") == field("redirect_uri") &&
		grant.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(field("code_verifier"))
}

func (f *fakeForge) api(answer *reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if _, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); token == "" || token != f.access {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		for name, values := range answer.header {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.status)
		_, _ = io.WriteString(w, answer.body)
	}
}
