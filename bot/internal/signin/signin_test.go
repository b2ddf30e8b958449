package signin_test

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
	"humangate/config"
	"humangate/forge"
)

const (
	publicURL = "https://gate.test/bot"
	// A token this near its end counts as expired, so the next Resume renews it.
	atOnce = 1
	anHour = 3600
)

// server is the sessions of a bot on the embedded store. One fake plays both of its forges.
type server struct {
	signin.Sessions
	t             *testing.T
	forge         *fakeForge
	store         *watchedStore
	gitea, github *signin.Provider
}

// watchedStore shows a test which key a session has, and when a lock is asked for.
type watchedStore struct {
	store.Store
	onGet  func(key string)
	onLock func()
}

func (s *watchedStore) Get(ctx context.Context, key string) ([]byte, error) {
	if s.onGet != nil {
		s.onGet(key)
	}
	return s.Store.Get(ctx, key)
}

func (s *watchedStore) Lock(ctx context.Context, name string) (*store.Lock, error) {
	if s.onLock != nil {
		s.onLock()
	}
	return s.Store.Lock(ctx, name)
}

func newServer(t *testing.T, f *fakeForge) *server {
	file, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
	check(t, err)
	t.Cleanup(func() { check(t, file.Close()) })
	s := &server{t: t, forge: f, store: &watchedStore{Store: file},
		gitea:  signin.Gitea(config.Gitea{URL: f.url, ClientID: clientID, ClientSecret: config.NewSecret(clientSecret)}, publicURL),
		github: signin.GitHub(config.GitHub{URL: f.url, ClientID: clientID, ClientSecret: config.NewSecret(clientSecret)}, publicURL)}
	s.Sessions = signin.Sessions{Store: s.store, Providers: []*signin.Provider{s.github, s.gitea}}
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) trySignIn(p *signin.Provider) (secret string, err error) {
	nonce := rand.Text()
	return s.Begin(s.t.Context(), p, nonce, s.forge.authorize(s.t, p.AuthURL(nonce)))
}

func (s *server) signIn(p *signin.Provider) string {
	s.t.Helper()
	secret, err := s.trySignIn(p)
	check(s.t, err)
	return secret
}

// signInExpired returns a session whose token needs renewing. The next token is good for an hour.
func (s *server) signInExpired() string {
	s.t.Helper()
	s.forge.with(func() { s.forge.expiresIn = atOnce })
	defer s.forge.with(func() { s.forge.expiresIn = anHour })
	return s.signIn(s.gitea)
}

func (s *server) resume(secret string) *signin.Visitor {
	s.t.Helper()
	v, err := s.Resume(s.t.Context(), secret)
	check(s.t, err)
	return v
}

func (s *server) wantSignedOut(secret string) {
	s.t.Helper()
	if _, err := s.Resume(s.t.Context(), secret); !errors.Is(err, signin.ErrSignedOut) {
		s.t.Fatalf("got %v, want to be signed out", err)
	}
}

func (s *server) wantRenewals(want int) {
	s.t.Helper()
	s.forge.with(func() {
		if s.forge.renewals != want {
			s.t.Errorf("the forge was asked for %d renewals, want %d", s.forge.renewals, want)
		}
	})
}

// stored returns a session's record, as someone who can read the store finds it.
func (s *server) stored(secret string) (key records.Key[records.Session], session records.Session) {
	s.t.Helper()
	s.store.onGet = func(read string) { key = records.Key[records.Session](read) }
	s.resume(secret)
	s.store.onGet = nil
	session, err := key.Get(s.t.Context(), s.store)
	check(s.t, err)
	return key, session
}

// wantNoSecret checks an error that will be logged.
func wantNoSecret(t *testing.T, err error) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), clientSecret) || strings.Contains(err.Error(), tokenMark) {
		t.Fatalf("got %v, want an error without a secret", err)
	}
}

func TestTheBrowserIsSentToAskForReadingOnly(t *testing.T) {
	s := newServer(t, newForge(t))
	const nonce = "the-nonce"
	for p, scope := range map[*signin.Provider]string{s.gitea: "read:user read:repository", s.github: ""} {
		address, err := url.Parse(p.AuthURL(nonce))
		check(t, err)
		for name, want := range map[string]string{
			"scope": scope, "state": p.State(nonce), "response_type": "code", "client_id": clientID,
			"redirect_uri": publicURL + "/auth/" + p.Name + "/callback",
		} {
			if got := address.Query().Get(name); got != want {
				t.Errorf("%s: %s is %q, want %q", p.Name, name, got, want)
			}
		}
		if text := address.String(); strings.Contains(text, nonce) || strings.Contains(text, clientSecret) {
			t.Errorf("%s has a secret", text)
		}
	}
	if state := s.gitea.State(nonce); state == s.gitea.State("another") || state == s.github.State(nonce) {
		t.Error("the state doesn't depend on both the browser and the forge")
	}
}

func TestACodeSignsInOnceAndOnlyTheBrowserThatAskedForIt(t *testing.T) {
	s := newServer(t, newForge(t))
	refused := func(nonce, code string) {
		t.Helper()
		secret, err := s.Begin(t.Context(), s.gitea, nonce, code)
		if wantNoSecret(t, err); secret != "" || !errors.Is(err, forge.ErrRefused) {
			t.Errorf("got %q and %v, want a refusal", secret, err)
		}
	}
	refused("another browser's", s.forge.authorize(t, s.gitea.AuthURL("nonce")))

	code := s.forge.authorize(t, s.gitea.AuthURL("nonce"))
	secret, err := s.Begin(t.Context(), s.gitea, "nonce", code)
	check(t, err)
	if v := s.resume(secret); v.Key() != "gitea/7" || v.Login != "maintainer" {
		t.Errorf("signed in as %+v", v.Account)
	}
	refused("nonce", code)

	var token string
	s.forge.with(func() { token = s.forge.access })
	refused("nonce", token)
	s.wantSignedOut(token)
	s.wantSignedOut("")
}

func TestAForgeThatFailsSignsNobodyInAndIsNoRefusal(t *testing.T) {
	for name, fail := range map[string]func(*fakeForge){
		"no token":         func(f *fakeForge) { f.down = true },
		"no id":            func(f *fakeForge) { f.user.body = `{"login": "maintainer"}` },
		"a system account": func(f *fakeForge) { f.user.body = `{"id": -2, "login": "gitea-actions"}` },
		"no login":         func(f *fakeForge) { f.user.body = `{"id": 7}` },
		"no JSON":          func(f *fakeForge) { f.user.body = `<p>Sign in</p>` },
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t, newForge(t))
			s.forge.with(func() { fail(s.forge) })
			secret, err := s.trySignIn(s.gitea)
			if wantNoSecret(t, err); secret != "" || errors.Is(err, forge.ErrRefused) {
				t.Errorf("got %q and %v", secret, err)
			}
		})
	}
}

func TestTheStoreGivesNoSessionOrTokenAway(t *testing.T) {
	s := newServer(t, newForge(t))
	secret := s.signIn(s.gitea)
	key, session := s.stored(secret)
	raw, err := s.store.Get(t.Context(), string(key))
	check(t, err)
	if all := string(key) + string(raw) + string(session.Sealed); strings.Contains(all, secret) || strings.Contains(all, tokenMark) {
		t.Errorf("the store has a secret in %q", all)
	}
	s.wantSignedOut(strings.TrimPrefix(string(key), string(records.SessionBySum(""))))
}

func TestASessionThatWasEditedInTheStoreIsVoid(t *testing.T) {
	s := newServer(t, newForge(t))
	_, others := s.stored(s.signIn(s.gitea))
	for name, edit := range map[string]func(*records.Session){
		"another account":          func(r *records.Session) { r.Account.ID++ },
		"another forge":            func(r *records.Session) { r.Account.Forge = "github" },
		"damaged tokens":           func(r *records.Session) { r.Sealed[len(r.Sealed)/2] ^= 1 },
		"another session's tokens": func(r *records.Session) { r.Sealed = others.Sealed },
	} {
		secret := s.signIn(s.gitea)
		key, session := s.stored(secret)
		edit(&session)
		var tx store.Tx
		key.Put(&tx, session)
		check(t, s.store.Commit(t.Context(), &tx))
		if _, err := s.Resume(t.Context(), secret); !errors.Is(err, signin.ErrSignedOut) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAProofIsOneSessionsForOneLabel(t *testing.T) {
	s := newServer(t, newForge(t))
	secret := s.signIn(s.gitea)
	proof := s.resume(secret).Proof("csrf")
	if s.resume(secret).Proof("csrf") != proof {
		t.Error("a session's proof changes")
	}
	if s.resume(secret).Proof("other") == proof || s.resume(s.signIn(s.gitea)).Proof("csrf") == proof {
		t.Error("another label or session has the same proof")
	}
	s.wantSignedOut(proof)
}

func TestASessionEndsWithItsSignOutOrItsForge(t *testing.T) {
	s := newServer(t, newForge(t))
	first, second := s.signIn(s.gitea), s.signIn(s.gitea)
	check(t, s.End(t.Context(), first))
	s.wantSignedOut(first)
	s.resume(second)
	s.Providers = []*signin.Provider{s.github}
	s.wantSignedOut(second)
}

func TestASessionLastsTwelveHoursHoweverItIsUsed(t *testing.T) {
	f := newForge(t)
	f.with(func() { f.expiresIn = anHour })
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, f)
		secret := s.signIn(s.gitea)
		for _, wait := range []time.Duration{time.Minute, 6 * time.Hour, 6*time.Hour - 2*time.Minute} {
			time.Sleep(wait)
			s.resume(secret)
		}
		s.wantRenewals(2)
		time.Sleep(time.Minute)
		s.wantSignedOut(secret)
	})
}

func TestManyRequestsRenewATokenOnce(t *testing.T) {
	s := newServer(t, newForge(t))
	secret := s.signInExpired()
	const requests = 5
	var sawExpired, done sync.WaitGroup
	sawExpired.Add(requests)
	s.store.onLock = func() { sawExpired.Done(); sawExpired.Wait() }
	for range requests {
		done.Go(func() {
			if _, err := s.Resume(t.Context(), secret); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	s.wantRenewals(1)
	s.forge.with(func() { s.forge.repo = readable })
	if ok, err := s.resume(secret).CanRead(t.Context(), records.RepoID{Forge: "gitea", ID: 42}); err != nil || !ok {
		t.Errorf("with the new token, got %t and %v", ok, err)
	}
}

func TestARenewalOutlastsItsRequest(t *testing.T) {
	s := newServer(t, newForge(t))
	secret := s.signInExpired()
	ctx, closeTab := context.WithCancel(t.Context())
	defer closeTab()
	s.forge.with(func() { s.forge.onRenewal = closeTab })
	_, err := s.Resume(ctx, secret)
	check(t, err)
	s.resume(secret)
	s.wantRenewals(1)
}

func TestARenewalUnderWayDoesNotUndoASignOut(t *testing.T) {
	s := newServer(t, newForge(t))
	secret := s.signInExpired()
	// The forge answers once the sign-out waits for the session, or is done.
	begun, ended := make(chan struct{}), make(chan error, 1)
	begin := sync.OnceFunc(func() { close(begun) })
	s.forge.with(func() {
		s.forge.onRenewal = func() {
			s.store.onLock = begin
			go func() { defer begin(); ended <- s.End(t.Context(), secret) }()
			<-begun
		}
	})
	s.resume(secret)
	check(t, <-ended)
	s.wantSignedOut(secret)
}

func TestOnlyARefusedRenewalSignsOut(t *testing.T) {
	s := newServer(t, newForge(t))
	secret := s.signInExpired()
	s.forge.with(func() { s.forge.down = true })
	_, err := s.Resume(t.Context(), secret)
	if wantNoSecret(t, err); errors.Is(err, signin.ErrSignedOut) {
		t.Error("an outage signed the visitor out")
	}
	s.forge.with(func() { s.forge.down = false })
	s.resume(secret)

	secret = s.signInExpired()
	s.forge.with(func() { s.forge.refresh = "" })
	s.wantSignedOut(secret)

	s.forge.with(func() { s.forge.noRefresh = true })
	s.wantSignedOut(s.signInExpired())
}

var readable = reply{status: http.StatusOK, body: `{"id": 42, "permissions": {"pull": true}}`}

func TestTheForgeSaysEachTimeWhatAVisitorCanRead(t *testing.T) {
	s := newServer(t, newForge(t))
	const yes, no, unknown = "yes", "no", "an error"
	limit := http.Header{"X-Ratelimit-Remaining": {"0"}, "Retry-After": {"3600"}}
	for _, p := range s.Providers {
		v := s.resume(s.signIn(p))
		for name, c := range map[string]struct {
			reply
			gitea, github string
		}{
			"readable":           {readable, yes, yes},
			"its code is hidden": {reply{status: http.StatusOK, body: `{"id": 42, "permissions": {"pull": false}}`}, no, yes},
			"another repository": {reply{status: http.StatusOK, body: `{"id": 43, "permissions": {"pull": true}}`}, no, no},
			"not found":          {reply{status: http.StatusNotFound}, no, no},
			"forbidden":          {reply{status: http.StatusForbidden}, no, no},
			"cut short":          {reply{status: http.StatusOK, body: strings.TrimSuffix(readable.body, "}")}, unknown, unknown},
			"a failure":          {reply{status: http.StatusNotImplemented, body: readable.body}, unknown, unknown},
		} {
			s.forge.with(func() { s.forge.repo = c.reply })
			got, want := no, map[*signin.Provider]string{s.gitea: c.gitea, s.github: c.github}[p]
			if ok, err := v.CanRead(t.Context(), records.RepoID{Forge: p.Name, ID: 42}); ok {
				got = yes
			} else if err != nil {
				got = unknown
			}
			if got != want {
				t.Errorf("%s, %s: got %s, want %s", p.Name, name, got, want)
			}
		}
	}

	v, repo := s.resume(s.signIn(s.github)), records.RepoID{Forge: "github", ID: 42}
	s.forge.with(func() { s.forge.repo = readable })
	if ok, err := v.CanRead(t.Context(), records.RepoID{Forge: "gitea", ID: 42}); ok || err != nil {
		t.Errorf("on the other forge, got %t and %v", ok, err)
	}
	s.forge.with(func() { s.forge.access = "" })
	if ok, err := v.CanRead(t.Context(), repo); ok || !errors.Is(err, signin.ErrSignedOut) {
		t.Errorf("with a revoked token, got %t and %v", ok, err)
	}
	v = s.resume(s.signIn(s.github))
	s.forge.with(func() { s.forge.repo = reply{status: http.StatusForbidden, header: limit} })
	if ok, err := v.CanRead(t.Context(), repo); ok || err == nil {
		t.Errorf("at a rate limit, got %t and %v", ok, err)
	}
}
