package forgetest

import (
	"net/http"
	"testing"
	"time"
)

// NewOAuthApp registers an application that signs people in and sends them back
// to callback. Its tokens are said to last for tokenLifetime, or for good if that is 0.
func (g *GitHub) NewOAuthApp(callback string, tokenLifetime time.Duration) (clientID, clientSecret string) {
	return g.server.NewOAuthApp(callback, tokenLifetime)
}

// SignIn returns the stand-in's cookie in a browser where the account has signed in.
func (g *GitHub) SignIn(t testing.TB, as Account) *http.Cookie {
	t.Helper()
	cookie, err := g.server.SignIn(as.Person)
	githubMust(t, err)
	return cookie
}

// RevokeGrants has the account take back what it has granted by signing in.
func (g *GitHub) RevokeGrants(as Account) { g.server.RevokeGrants(as.Person) }
