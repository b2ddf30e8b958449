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

// NewSeparateOAuthApp is [GitHub.NewOAuthApp] for an OAuth app, even where the bot is an App.
func (g *GitHub) NewSeparateOAuthApp(callback string) (clientID, clientSecret string) {
	return g.server.NewSeparateOAuthApp(callback)
}

// MakeAppPublic lets anyone sign in through the App, and not only its organization's members.
func (g *GitHub) MakeAppPublic() { g.server.MakeAppPublic() }

// MakeOutsideCollaborator takes the account out of the organization that owns the App. Its roles stay.
func (g *GitHub) MakeOutsideCollaborator(t testing.TB, as Account) {
	t.Helper()
	githubMust(t, g.server.MakeOutsideCollaborator(as.Person))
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
