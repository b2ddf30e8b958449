package github_test

import (
	"net/http"
	"reflect"
	"testing"

	"humangate/forge"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// confirmer reads a pull request by REST, and returns a function that has it confirmed as it was then.
func (s *scene) confirmer(t *testing.T, number int) func(gate.Person) (gate.Member, bool) {
	t.Helper()
	repo, pull, err := s.adapter.TitledPull(t.Context(), s.ref, number)
	noError(t, err)
	return func(who gate.Person) (gate.Member, bool) { return s.adapter.ConfirmPull(t.Context(), repo, pull, who) }
}

func TestOneCallConfirmsAPullRequestAndGivesAWritersRoleAsRESTDoes(t *testing.T) {
	t.Parallel()
	for _, token := range []bool{false, true} {
		s := newScene(t, forgetest.GitHubOptions{Token: token})
		cast, confirm := s.host.Cast(), s.confirmer(t, 1)
		for _, who := range []gate.Person{cast.Admin.Person, cast.Maintainer.Person, cast.Writer.Person} {
			want, err := s.adapter.Member(t.Context(), s.ref, who)
			noError(t, err)
			s.ResetRequests()
			if got, ok := confirm(who); !ok || !reflect.DeepEqual(got, want) || len(s.Requests()) != 1 {
				t.Errorf("got %+v, %t in %d calls, want %+v", got, ok, len(s.Requests()), want)
			}
		}
		s.SetRole(t, cast.Maintainer, gate.RoleRead)
		takenOver := gate.Person{ID: cast.Stranger.ID, Login: cast.Admin.Login}
		for _, who := range []gate.Person{cast.Maintainer.Person, cast.Stranger.Person, takenOver} {
			if got, ok := confirm(who); ok {
				t.Errorf("%+v is confirmed as %+v", who, got)
			}
		}
	}
}

func TestAPullRequestThatHasChangedIsNotConfirmed(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(s *scene, agent forgetest.Account, number int){
		"push": func(s *scene, agent forgetest.Account, _ int) {
			s.Import(t, agent, forgetest.GitHubCommit{Branch: "layer", Files: map[string]string{"c": "3\n"}})
		},
		"retarget": func(s *scene, agent forgetest.Account, number int) { s.Retarget(t, agent, number, "main") },
		"stack":    func(s *scene, agent forgetest.Account, number int) { s.Stack(t, agent, 1, number) },
		"ready":    func(s *scene, agent forgetest.Account, number int) { s.Ready(t, agent, number) },
		"close":    func(s *scene, agent forgetest.Account, number int) { s.Close(t, agent, number) },
		"rename":   func(s *scene, _ forgetest.Account, _ int) { s.Rename(t) },
		"archive":  func(s *scene, _ forgetest.Account, _ int) { s.SetArchived(true) },
	} {
		s := newScene(t, forgetest.GitHubOptions{})
		cast := s.host.Cast()
		s.Import(t, cast.Agent, forgetest.GitHubCommit{Branch: "layer", Files: map[string]string{"b": "2\n"}})
		number := s.OpenDraft(t, cast.Agent, "layer", "topic")
		confirm := s.confirmer(t, number)
		_, before := confirm(cast.Writer.Person)
		change(s, cast.Agent, number)
		if _, after := confirm(cast.Writer.Person); !before || after {
			t.Errorf("%s: confirmed before it %t, and after it %t", name, before, after)
		}
	}
}

func TestATitleAnAuthorOrAForkThatDiffersIsNotConfirmed(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	s.host.HideStacks()
	repo, pull, err := s.adapter.TitledPull(t.Context(), s.ref, 1)
	noError(t, err)
	for name, edit := range map[string]func(*forge.TitledPull){
		"":       func(*forge.TitledPull) {},
		"title":  func(p *forge.TitledPull) { p.Title += "!" },
		"author": func(p *forge.TitledPull) { p.Pull.Author.ID++ },
		"login":  func(p *forge.TitledPull) { p.Pull.Author.Login += "-before" },
		"branch": func(p *forge.TitledPull) { p.Pull.From += "-before" },
		"fork":   func(p *forge.TitledPull) { p.Pull.Fork = "another/one" },
	} {
		known := pull
		edit(&known)
		if _, ok := s.adapter.ConfirmPull(t.Context(), repo, known, s.host.Cast().Writer.Person); ok != (name == "") {
			t.Errorf("with another %q: confirmed %t", name, ok)
		}
	}
}

func TestAnAppThatWasRenamedIsNotConfirmedAsTheAuthor(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	cast := s.host.Cast()
	app := forgetest.Account{Person: s.host.Actions()}
	s.SetRole(t, app, gate.RoleWrite)
	s.Import(t, cast.Agent, forgetest.GitHubCommit{Branch: "bump", Files: map[string]string{"b": "2\n"}})
	repo, pull, err := s.adapter.TitledPull(t.Context(), s.ref, s.Open(t, app, "bump", "main"))
	noError(t, err)
	for login, want := range map[string]bool{pull.Pull.Author.Login: true, "Copilot": true, "before[bot]": false} {
		pull.Pull.Author.Login = login
		if _, ok := s.adapter.ConfirmPull(t.Context(), repo, pull, cast.Writer.Person); ok != want {
			t.Errorf("known as %s: confirmed %t", login, ok)
		}
	}
}

func TestAQueryThatIsRefusedIsNotAskedForEveryCommand(t *testing.T) {
	t.Parallel()
	s := newScene(t, forgetest.GitHubOptions{})
	confirm := s.confirmer(t, 1)
	s.ResetRequests()
	s.Inject(forgetest.GitHubFault{Status: http.StatusForbidden})
	for range 3 {
		if _, ok := confirm(s.host.Cast().Writer.Person); ok || len(s.Requests()) != 1 {
			t.Errorf("confirmed %t, after %d calls", ok, len(s.Requests()))
		}
	}
}
