package queue

import (
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// scoped returns the person with a token that has only those scopes.
func scoped(t *testing.T, host forgetest.Host, who forgetest.Account, scopes ...sdk.AccessTokenScope) person {
	t.Helper()
	client, err := sdk.NewClient(host.URL(), sdk.SetBasicAuth(who.Login, who.Password))
	if err != nil {
		t.Fatal(err)
	}
	token, _, err := client.CreateAccessToken(sdk.CreateAccessTokenOption{Name: strings.Repeat("t", len(scopes)), Scopes: scopes})
	if err != nil {
		t.Fatal(err)
	}
	return person{t, host, token.Token}
}

func TestAQueueOnGitea(t *testing.T) {
	t.Parallel()
	host := rig.Gitea(t)
	bot, who := rig.StartBot(t, host), host.NewAccount(t) // the cast has gates in other tests too
	story := func() *rig.Story {
		return rig.NewStoryWith(t, host, map[string]string{".humangate.yml": "threshold: 2\n"}, bot)
	}
	byRole, byTeam := story(), story()
	byRole.Repo.SetRole(t, who, gate.RoleMaintain)
	byTeam.Advance("main", map[string]string{".humangate.yml": "threshold: 2\napprovers: [" + byTeam.Repo.NewTeam(t, who) + "]\n" +
		"rules: [{name: net, paths: [/net/], approvers: [" + byTeam.Repo.NewTeam(t, byTeam.Second) + "]}]\n"})
	bump := rig.Files("bump", 2)
	first, second := waiting(byRole, byRole.Open(bump)), waiting(byTeam, byTeam.Open(bump))
	others := waiting(byTeam, byTeam.Open(rig.Files("net", 1)))

	// The token that approve needs is enough, though it knows no teams, and at first not its owner.
	least := scoped(t, host, who, "read:repository", "write:issue")
	_, warnings := least.run(0, "review", "--repo", byRole.Repo.Ref().FullName())
	has(t, warnings, 1, "read:user")
	least.waitsFor(names(first, second, others))
	waiting(byRole, byRole.Pull(byRole.Repo.Open(t, who, byRole.Branch("main", rig.Files("own", 2)), "main")))
	if gates := least.waitsFor(names(first, second, others)); gates[0].Unsure != "" || gates[2].Unsure == "" {
		t.Errorf("only teams should be in doubt: %+v", gates)
	}

	exact := scoped(t, host, who, "read:repository", "write:issue", "read:user")
	exact.waitsFor(names(first, second))
	screen := exact.reviewIn("")
	has(t, screen.question(), 1, "+bump/file-01.txt", "2 gates have this change")
	screen.types("a\n")
	screen.ends("2 gates: 2 approved.", 0)
	exact.run(0, "status", first.name)
	second.WaitSignal(gate.Success)
	exact.waitsFor(nil)
}
