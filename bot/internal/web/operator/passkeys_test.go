package operator

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/people"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// keyScene is the operator's routes, on a forge where the maintainer has the passkey "own".
type keyScene struct {
	*bottest.Scene
	routes  Passkeys
	forge   *fakeforge.Forge
	lookups error // what asking for an account fails with
}

func newKeyScene(t *testing.T) *keyScene {
	s := &keyScene{Scene: bottest.New(t, fakeforge.Gitea), forge: fakeforge.New(fakeforge.Gitea)}
	s.forge.NewRepo(nil) // under the same id as the scene's
	client := s.forge.Client(func(_ context.Context, call fakeforge.Call, do func() error) error {
		if call.Method == "Account" && s.lookups != nil {
			return s.lookups
		}
		return do()
	})
	s.routes = Passkeys{Forge: "gitea", SignIn: true, Keys: passkeys.New(s.Store, "https://gate.test"), People: people.New(client, s.Source, s.Store, time.Hour)}
	s.give(s.Maintainer, "own")
	return s
}

func (s *keyScene) give(who gate.Person, id string) {
	account := records.Account{Forge: "gitea", Person: who}
	s.Commit(func(tx *store.Tx) {
		account.Keyring().Put(tx, records.Keyring{Account: account, Passkeys: []records.Passkey{{ID: id}}})
		records.Keyholders.Add(tx, account.Key(), account)
	})
}

func TestWhosePasskeysALoginMeans(t *testing.T) {
	t.Parallel()
	rename := func(s *keyScene) { s.forge.RenameAccount(s.Maintainer, "renamed") }
	remove := func(s *keyScene) { s.forge.DeleteAccount(s.Maintainer) }
	takeOver := func(s *keyScene) { s.give(s.forge.NewAccount("maintainer"), "theirs") }
	hide := func(s *keyScene) { s.lookups = forge.ErrNotFound }
	breakDown := func(s *keyScene) { s.lookups = io.ErrUnexpectedEOF }
	type steps = []func(*keyScene)
	for name, c := range map[string]struct {
		steps                steps
		login, want, warning string
	}{
		"the new login":            {steps{rename}, "Renamed", "[own of renamed]", ""},
		"the old login":            {steps{rename}, "maintainer", "[own of renamed]", ""},
		"a login that has passed":  {steps{rename, takeOver}, "maintainer", "[theirs of maintainer]", "are under renamed"},
		"a deleted account":        {steps{remove}, "maintainer", "[own of maintainer]", ""},
		"deleted, and taken over":  {steps{remove, takeOver}, "maintainer", "[theirs of maintainer own of maintainer]", ""},
		"a hidden, renamed writer": {steps{rename, hide}, "renamed", "[own of maintainer]", ""},
		"the forge is down":        {steps{breakDown}, "maintainer", "[own of maintainer]", "didn't answer"},
		"down, after a rename":     {steps{rename, breakDown}, "renamed", "[]", "didn't answer"},
		"someone else":             {nil, "writer", "[]", ""},
	} {
		s := newKeyScene(t)
		for _, step := range c.steps {
			step(s)
		}
		for i, route := range []func(context.Context, PasskeyQuestion) (passkeyAnswer, error){s.routes.list, s.routes.revoke} {
			a, err := route(t.Context(), PasskeyQuestion{Login: c.login})
			got := fmt.Sprint(lo.Map(a.Passkeys, func(p Passkey, _ int) string { return p.ID + " of " + p.Login }))
			if err != nil || got != c.want || !strings.Contains(a.Warning, c.warning) || c.warning == "" && a.Warning != "" {
				t.Errorf("%s, route %d: %s with the warning %q, %v", name, i, got, a.Warning, err)
			}
		}
	}
}

func TestAnInvitationIsForAnAccountThatExists(t *testing.T) {
	t.Parallel()
	s := newKeyScene(t)
	if _, err := s.routes.invite(t.Context(), PasskeyQuestion{Login: "nobody"}); err == nil || !strings.Contains(err.Error(), "no person") {
		t.Errorf("a login that nobody has: %v", err)
	}
	a, err := s.routes.invite(t.Context(), PasskeyQuestion{Login: "writer"})
	bottest.Must(t, err)
	_, secret, _ := strings.Cut(a.Link, "=")
	invited := func(who gate.Person) bool {
		return s.routes.Keys.CheckInvite(t.Context(), records.Account{Forge: "gitea", Person: who}, secret) == nil
	}
	renamed := s.forge.RenameAccount(s.Writer, "renamed")
	if !invited(renamed) || invited(s.forge.NewAccount("writer")) {
		t.Error("the link went with the login, and not with the account")
	}

	s.lookups = io.ErrUnexpectedEOF
	if _, err := s.routes.invite(t.Context(), PasskeyQuestion{Login: "renamed"}); err == nil {
		t.Error("a login was invited unchecked")
	}
	if a, err := s.routes.revoke(t.Context(), PasskeyQuestion{Login: "writer"}); err != nil || !a.Uninvited || invited(renamed) {
		t.Errorf("with the forge down, the link stays: %+v, %v", a, err)
	}
}
