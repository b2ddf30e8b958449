package stories

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge"
	"humangate/forge/forgetest"
	"humangate/gate"
)

const listToken = "lists-the-live-gates-0123456789"

// waitListed waits until the API does or doesn't list a gate as waiting.
func waitListed(t *testing.T, s *rig.Story, card rig.Card, want bool) {
	t.Helper()
	rig.Eventually(t, func() error {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, s.Bot.URL+"/api/v1/gates?state=waiting", nil)
		if err != nil {
			return err
		}
		req.Header.Set("Authorization", "Bearer "+listToken)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		body, err := io.ReadAll(resp.Body)
		if err != nil || resp.StatusCode != http.StatusOK || strings.Contains(string(body), card.GateID) != want {
			return errors.Join(err, fmt.Errorf("the list is %d %.300s", resp.StatusCode, body))
		}
		return nil
	})
}

func TestAnArchivedRepositorysGateLeavesTheListAndComesBack(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		s := rig.NewStory(t, host, nil, "HUMANGATE_SWEEP=1s", "HUMANGATE_API_TOKEN="+listToken)
		archive := func(archived bool) { s.Administer("PATCH ", fmt.Sprintf(`{"archived": %t}`, archived)) }
		if hub, ok := s.Repo.(*forgetest.GitHubRepo); ok {
			archive = hub.SetArchived
		}
		pull := s.Open(rig.Files("src", 12))
		card := pull.WaitState("waiting")
		archive(true)
		waitListed(t, s, card, false)
		archive(false)
		waitListed(t, s, card, true)
		pull.WaitSignal(gate.Failure)
		pull.Accepted(s.Maintainer, "/approve "+card.Digest)
		pull.WaitSignal(gate.Success)
	})
}

func TestAnApprovalDoesNotFollowItsTargetToAnotherName(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), rig.PolicyFile("branches: [main, 'release-*']"), "HUMANGATE_SWEEP=1s")
	s.Administer("POST /branches", `{"new_branch_name": "release-1"}`)
	pull := s.OpenInto("release-1", rig.Files("src", 12))
	approved := pull.Approve(s.Maintainer)
	s.Administer("PATCH /branches/release-1", `{"name": "release-2"}`)
	pull.WaitNewGate(approved)
	pull.WaitSignal(gate.Pending)
	s.Pull(pull.Number).WaitSignal(gate.Failure)
}

func TestAnAccountIsFoundByItsIDOrItsLoginOfToday(t *testing.T) {
	t.Parallel()
	rig.OnBoth(t, func(t *testing.T, host forgetest.Host) {
		accounts, was := host.Adapter().(forge.Accounts), host.NewAccount(t)
		org, now := host.NewRepo(t, nil).Ref().Owner, host.RenameAccount(t, was)
		for _, who := range []gate.Person{was.Person, {Login: strings.ToUpper(now.Login)}} {
			if found, err := accounts.Account(t.Context(), who); err != nil || found.ID != now.ID || found.Login != now.Login {
				t.Errorf("%+v is %+v: %v", who, found, err)
			}
		}
		for _, who := range []gate.Person{{Login: was.Login}, {Login: org}, {Login: "nobody"}, {ID: 1 << 40, Login: now.Login}} {
			if found, err := accounts.Account(t.Context(), who); !errors.Is(err, forge.ErrNotFound) {
				t.Errorf("%+v is %+v: %v", who, found, err)
			}
		}
	})
}
