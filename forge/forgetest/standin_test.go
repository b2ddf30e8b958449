package forgetest

import (
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// restScene is a repository on the stand-in with one pull request, for tests
// that speak REST without an adapter between.
type restScene struct {
	Cast
	*GitHubRepo
	t    *testing.T
	head string
	bot  string // the token of the App's installation, or of the bot's user
}

func newRESTScene(t *testing.T, g *GitHub) *restScene {
	t.Helper()
	s := &restScene{Cast: g.Cast(), GitHubRepo: g.NewGitHubRepo(t, map[string]string{"README.md": "hello\n"}), t: t}
	s.head = s.Import(t, s.Agent, GitHubCommit{Branch: "topic", Files: map[string]string{"a": "1\n"}})[0]
	s.Open(t, s.Agent, "topic", "main")
	remote, err := g.Adapter().Remote(t.Context(), s.Ref())
	noError(t, err)
	s.bot = remote.Password
	return s
}

// restReply is a reply as it came, redirects too.
type restReply struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /repos/{repo}/commits/{head}/status". It
// fills in {repo}, {org} and {head}. header is names and values in turn.
func (s *restScene) send(token, request, body string, header ...string) (restReply, error) {
	ref := s.Ref()
	method, path, _ := strings.Cut(strings.NewReplacer("{repo}", ref.FullName(), "{org}", ref.Owner, "{head}", s.head).Replace(request), " ")
	if path != "/api/graphql" {
		path = "/api/v3" + path
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.host.URL()+path, strings.NewReader(body))
	if err != nil {
		return restReply{}, err
	}
	req.Close = true // so that net/http repeats nothing
	if body != "" {
		req.Header.Set("Content-Type", "application/json")
	}
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	for i := 0; i < len(header); i += 2 {
		req.Header.Set(header[i], header[i+1])
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return restReply{}, err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return restReply{resp.StatusCode, resp.Header, string(text)}, err
}

// want is send for a request that must get that status.
func (s *restScene) want(status int, token, request, body string, header ...string) restReply {
	s.t.Helper()
	reply, err := s.send(token, request, body, header...)
	if err != nil || reply.status != status {
		s.t.Fatalf("%s %.100s: want %d, got %d %.300s, %v", request, body, status, reply.status, reply.body, err)
	}
	return reply
}

func decoded[T any](t *testing.T, text string) (value T) {
	t.Helper()
	noError(t, json.Unmarshal([]byte(text), &value))
	return value
}

// appJWT returns the credentials of the App itself.
func (s *restScene) appJWT() string {
	s.t.Helper()
	key, err := jwt.ParseRSAPrivateKeyFromPEM(s.host.Options().PrivateKey)
	noError(s.t, err)
	return signJWT(s.t, jwt.SigningMethodRS256, key, s.host.Options().AppID, 9*time.Minute)
}

func signJWT(t *testing.T, method jwt.SigningMethod, key *rsa.PrivateKey, app int64, lasts time.Duration) string {
	t.Helper()
	token, err := jwt.NewWithClaims(method, jwt.RegisteredClaims{
		Issuer: fmt.Sprint(app), IssuedAt: jwt.NewNumericDate(time.Now().Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(time.Now().Add(lasts)),
	}).SignedString(key)
	noError(t, err)
	return token
}
