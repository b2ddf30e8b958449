package queue

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

func TestTheListHasWhatWaitsForThePerson(t *testing.T) {
	t.Parallel()
	repos := standIns(t, "", "approvals: 2\n")
	one, two := repos[0], repos[1]
	as := func(who forgetest.Account) person { return person{t, one.Host, who.Token} }
	maintainer := as(one.Maintainer)
	out, _ := maintainer.run(0, "review")
	has(t, out, 1, "No gate waits for you.")

	// The order is that of the gates, not of the pull requests.
	renewed, quorum := open(one, rig.Files("a", 2)), open(two, rig.Files("b", 2))
	draft := waiting(one.Story, one.OpenDraft(rig.Files("c", 2)))
	one.Add(rig.Files("clear", 1)).WaitSignal("success")
	one.Amend(renewed.Pull, rig.Files("a", 3))
	renewed.card = renewed.WaitState("waiting")
	last := maintainer.waitsFor(names(quorum, draft, renewed))[2]
	if last.Digest != renewed.card.Digest || last.Hash != renewed.card.DiffSHA256 || last.Title != "Merge "+renewed.Branch {
		t.Errorf("the last gate is %+v", last)
	}
	maintainer.waitsFor(names(quorum), "--repo", " "+strings.ToUpper(two.Repo.Ref().FullName()))
	as(one.Reader).waitsFor(nil)
	as(one.Writer).waitsFor(nil)

	// Without a terminal it lists, whatever its input says. Its names are good for any command.
	out, _ = maintainer.run(0, "review")
	has(t, out, 1, "AUTHOR'S TITLE", "“Merge "+draft.Branch+"”", " draft ", quorum.card.Digest)
	maintainer.run(42, "status", quorum.name)
	maintainer.run(42, "approve", quorum.name, "--digest", quorum.card.Digest)
	maintainer.waitsFor(names(draft, renewed))
	quorum.Accepted(two.Second, "/delegate @"+two.Writer.Login)
	quorum.WaitCard("with a shared vote", func(c rig.Card) bool { return strings.Contains(c.Body, "shares their vote") })
	as(one.Writer).waitsFor(names(quorum))

	// A repository that fails is named, and hides no other.
	fault := two.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ListPulls), Everyone: true, Status: http.StatusForbidden})
	out, warnings := as(one.Second).run(0, "review")
	has(t, out, 1, draft.name)
	has(t, warnings, 1, "Left out "+two.Repo.Ref().FullName()+": ")
	as(one.Second).run(1, "review", "--repo", two.Repo.Ref().FullName())
	fault.Clear()
	maintainer.run(1, "review", "--repo", "no/such")
	maintainer.run(2, "review", "--repo", "")
	person{t, one.Host, "a-wrong-token"}.run(1, "review", "--json")
}

func TestOnlyTheBotsCardCountsAndAnOldOneToo(t *testing.T) {
	t.Parallel()
	s := standIns(t, "")[0]
	old, copied, lost := open(s, rig.Files("a", 2)), open(s, rig.Files("b", 2)), open(s, rig.Files("c", 2))
	s.Bot.Kill()
	s.Repo.EditComment(t, s.Admin, old.card.ID, regexp.MustCompile(`,"opened_at".* -->`).ReplaceAllString(old.card.Body, "} -->"))
	copied.Say(s.Agent, strings.ReplaceAll(copied.card.Body, copied.card.Digest, "0123456789ab"))
	s.Repo.DeleteComment(t, s.Admin, lost.card.ID)
	lost.Say(s.Agent, lost.card.Body)

	var calls atomic.Int32
	s.Hub.Inject(forgetest.GitHubFault{Everyone: true, Match: func(r forgetest.GitHubRequest) bool {
		if strings.Contains(r.Path, old.card.Head) || strings.Contains(r.Path, fmt.Sprint("/", old.Number, "/")) || strings.HasSuffix(r.Path, fmt.Sprint("/", old.Number)) {
			calls.Add(1)
		}
		return false
	}})
	out, warnings := person{t, s.Host, s.Maintainer.Token}.run(0, "review")
	has(t, out, 1, old.card.Digest, "perhaps not yours", copied.card.Digest)
	has(t, out, 0, "0123456789ab", lost.name)
	has(t, warnings, 1, "Left out "+lost.name+": Its card is missing")
	if n := calls.Load(); n != 2 {
		t.Errorf("one gate took %d calls", n)
	}
}
