package standin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"time"

	"humangate/gate"
)

const sessionCookie = "user_session"

// oauth is GitHub's web flow, for people who have already agreed to every app.
// Its fields are behind the server's lock.
type oauth struct {
	s        *Server
	apps     map[string]*oauthApp // by client id
	browsers map[string]*account  // by session cookie
	codes    map[string]grant
	renewals map[string]grant // by refresh token

	public    bool              // anyone can authorize the App, and not only its organization's members
	outsiders map[*account]bool // those who are no members
}

type oauthApp struct {
	secret, callback string
	lifetime         time.Duration // that its tokens are said to have; 0 is for good, with no refresh token
	ofApp            bool          // it is the App's own client, and not an OAuth app
}

type grant struct {
	app       *oauthApp
	user      *account
	scope     string
	challenge string
	token     string // the access token that renewing ends
}

func (s *Server) mountOAuth(mux *http.ServeMux) {
	s.oauth = &oauth{s: s, apps: map[string]*oauthApp{}, browsers: map[string]*account{}, codes: map[string]grant{},
		renewals: map[string]grant{}, outsiders: map[*account]bool{}}
	mux.HandleFunc("GET /login/oauth/authorize", s.oauth.authorize)
	mux.HandleFunc("POST /login/oauth/access_token", s.oauth.token)
}

// NewOAuthApp registers a callback. The client is the App's own, or with [Options.Token] an OAuth app.
func (s *Server) NewOAuthApp(callback string, tokenLifetime time.Duration) (clientID, clientSecret string) {
	return s.newClient("Iv23", oauthApp{callback: callback, lifetime: tokenLifetime, ofApp: !s.options.Token})
}

// NewSeparateOAuthApp registers an OAuth app. Anyone can authorize it, and
// without the scope "repo" it sees no private repository.
func (s *Server) NewSeparateOAuthApp(callback string) (clientID, clientSecret string) {
	return s.newClient("Ov23", oauthApp{callback: callback})
}

func (s *Server) newClient(prefix string, app oauthApp) (clientID, clientSecret string) {
	defer s.lock()()
	clientID, app.secret = prefix+rand.Text(), rand.Text()
	s.oauth.apps[clientID] = &app
	return clientID, app.secret
}

// MakeAppPublic lets anyone authorize the App, which starts out private.
func (s *Server) MakeAppPublic() {
	defer s.lock()()
	s.oauth.public = true
}

// MakeOutsideCollaborator takes who out of the organization that owns the App. Their roles stay.
func (s *Server) MakeOutsideCollaborator(who gate.Person) error {
	defer s.lock()()
	a, err := s.user(who)
	if err == nil {
		s.oauth.outsiders[a] = true
	}
	return err
}

// SignIn returns the cookie of a browser in which who has signed in.
func (s *Server) SignIn(who gate.Person) (*http.Cookie, error) {
	defer s.lock()()
	a, err := s.user(who)
	cookie := &http.Cookie{Name: sessionCookie, Value: rand.Text(), Path: "/"}
	s.oauth.browsers[cookie.Value] = a
	return cookie, err
}

// RevokeGrants ends every token that who has got by signing in.
func (s *Server) RevokeGrants(who gate.Person) {
	defer s.lock()()
	for secret, c := range s.tokens {
		if c.user != nil && c.user.id == who.ID && secret != c.user.token {
			delete(s.tokens, secret)
		}
	}
	for secret, g := range s.oauth.renewals {
		if g.user.id == who.ID {
			delete(s.oauth.renewals, secret)
		}
	}
}

// authorize knows people by their browser's cookie alone, never by a token.
func (o *oauth) authorize(w http.ResponseWriter, req *http.Request) {
	defer o.s.lock()()
	query := req.URL.Query()
	g := grant{app: o.apps[query.Get("client_id")], scope: query.Get("scope"), challenge: query.Get("code_challenge")}
	if cookie, err := req.Cookie(sessionCookie); err == nil {
		g.user = o.browsers[cookie.Value]
	}
	switch {
	case g.app == nil:
		http.NotFound(w, req)
	case query.Get("redirect_uri") != g.app.callback:
		http.Error(w, "the redirect_uri is not this application's", http.StatusBadRequest)
	case g.challenge != "" && query.Get("code_challenge_method") != "S256":
		http.Error(w, "the code_challenge_method must be S256", http.StatusBadRequest)
	case g.user == nil:
		http.Error(w, "sign in to GitHub first", http.StatusUnauthorized)
	case g.app.ofApp && !o.public && o.outsiders[g.user]:
		http.NotFound(w, req)
	default:
		code := rand.Text()
		o.codes[code] = g
		http.Redirect(w, req, g.app.callback+"?"+url.Values{"code": {code}, "state": {query.Get("state")}}.Encode(), http.StatusFound)
	}
}

// token answers with 200 even when it refuses, and as a form unless asked for JSON.
func (o *oauth) token(w http.ResponseWriter, req *http.Request) {
	_ = req.ParseForm() // before the lock; a form that can't be read has no client
	reply := o.trade(req.Form)
	if !strings.Contains(req.Header.Get("Accept"), "json") {
		send(w, http.StatusOK, http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=utf-8"}}, []byte(reply.Encode()))
		return
	}
	expiry := number(reply.Get("expires_in"))
	send(w, http.StatusOK, http.Header{"Content-Type": {"application/json; charset=utf-8"}}, encode(struct {
		Error        string `json:"error,omitempty"`
		AccessToken  string `json:"access_token,omitempty"`
		TokenType    string `json:"token_type,omitempty"`
		ExpiresIn    int64  `json:"expires_in,omitempty"`
		RefreshToken string `json:"refresh_token,omitempty"`
	}{reply.Get("error"), reply.Get("access_token"), reply.Get("token_type"), expiry, reply.Get("refresh_token")}))
}

// trade uses up a code or a refresh token.
func (o *oauth) trade(form url.Values) url.Values {
	defer o.s.lock()()
	app := o.apps[form.Get("client_id")]
	if app == nil || app.secret != form.Get("client_secret") {
		return url.Values{"error": {"incorrect_client_credentials"}}
	}
	from, key, refusal := o.codes, form.Get("code"), "bad_verification_code"
	if form.Get("grant_type") == "refresh_token" {
		from, key, refusal = o.renewals, form.Get("refresh_token"), "bad_refresh_token"
	}
	g, verifier := from[key], sha256.Sum256([]byte(form.Get("code_verifier")))
	if g.app != app || g.challenge != "" && g.challenge != base64.RawURLEncoding.EncodeToString(verifier[:]) {
		return url.Values{"error": {refusal}}
	}
	delete(from, key)
	delete(o.s.tokens, g.token)
	g.challenge, g.token = "", "gho_"+rand.Text()
	if app.ofApp {
		g.token = "ghu_" + rand.Text()
	}
	who := g.user
	if !app.ofApp && !strings.Contains(" "+g.scope+" ", " repo ") {
		who = new(*g.user) // the same person, but in no repository's roles
	}
	o.s.tokens[g.token] = &credential{user: who}
	reply := url.Values{"access_token": {g.token}, "token_type": {"bearer"}}
	if app.lifetime > 0 {
		renewal := "ghr_" + rand.Text()
		o.renewals[renewal] = g
		reply.Set("refresh_token", renewal)
		reply.Set("expires_in", string(encode(int(app.lifetime.Seconds()))))
	}
	return reply
}
