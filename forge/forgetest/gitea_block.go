package forgetest

import (
	"net/http"
	"testing"
)

// BlockBot has an account block the bot everywhere, so it must be one from [Gitea.NewAccount].
func (g *Gitea) BlockBot(t testing.TB, as Account) {
	t.Helper()
	as.Token = "" // its scopes are too few
	g.call(t, as, http.MethodPut, "/user/blocks/"+g.Cast().Bot.Login, nil, nil)
}
