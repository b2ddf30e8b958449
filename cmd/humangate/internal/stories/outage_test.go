package stories

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

func isGitRequest(r forgetest.GitHubRequest) bool { return r.Git }

func TestAFlakyForgeDelaysVerdictsAndChangesNone(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	s.Hub.SetRateLimits(false)
	faults := []*forgetest.GitHubInjection{
		s.Hub.Inject(forgetest.GitHubFault{Fraction: 0.15, Seed: 1, Status: http.StatusBadGateway}),
		s.Hub.Inject(forgetest.GitHubFault{Fraction: 0.1, Seed: 2, After: true, Status: http.StatusGatewayTimeout}),
		s.Hub.Inject(forgetest.GitHubFault{Fraction: 0.1, Seed: 3, After: true, Cut: true}),
	}
	var pulls []*rig.Pull
	for i := range 5 {
		pulls = append(pulls, s.Add(rig.Files(fmt.Sprint("src", i), 12)))
	}
	s.Add(rig.Files("notes", 1)).WaitSignal(gate.Success)
	for _, pull := range pulls {
		pull.Rejudge()
		pull.NeverGreen()
		pull.Approve(s.Maintainer)
		pull.WaitSignal(gate.Success)
		if replies := pull.Replies(); len(replies) != 1 {
			t.Errorf("#%d has the replies %+v", pull.Number, replies)
		}
	}
	for i, fault := range faults {
		if fault.Hits() == 0 {
			t.Errorf("fault %d never struck", i)
		}
	}
}

func TestLimitsTokensAndLagAreRiddenOut(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)

	// Just after its event a pull request is not found, and later it shows its old head.
	s.Hub.Lag(1, 3, 0)
	pull := s.Add(rig.Files("notes", 1))
	pull.WaitSignal(gate.Success)
	s.Hub.Lag(pull.Number, 0, 2)
	s.Amend(pull, rig.Files("src", 12))
	card := pull.WaitState("waiting")

	s.Hub.ExpireTokens()
	s.Amend(pull, rig.Files("more", 1))
	card = pull.WaitNewGate(card)

	for _, limit := range []forgetest.GitHubLimit{{}, {Secondary: true}, {Secondary: true, Status: http.StatusTooManyRequests}} {
		limit.For = 2 * time.Second
		s.Hub.ResetRequests()
		s.Hub.TripLimit(limit)
		pull.Accepted(s.Maintainer, "/gate")
		card = pull.WaitNewGate(card)
		// Calls that are side by side may each be refused, and then the bot stays away.
		refused := s.Calls(func(r forgetest.GitHubRequest) bool {
			return r.Status == http.StatusForbidden || r.Status == http.StatusTooManyRequests
		})
		if refused > 3 {
			t.Errorf("under %+v the bot made %d calls", limit, refused)
		}
	}
	pull.NeverGreen()
}

func TestAFailureThatLastsShowsItsCauseAndClearsByItself(t *testing.T) {
	t.Parallel()
	host := rig.GitHub(t)
	bot := rig.StartBot(t, host)
	type outage struct {
		fault forgetest.GitHubFault
		cause string

		*forgetest.GitHubInjection
		pull    *rig.Pull
		card    rig.Card
		command int64
	}
	outages := []*outage{
		{fault: forgetest.GitHubFault{Match: isGitRequest, Status: http.StatusInternalServerError}, cause: "500"},
		{fault: forgetest.GitHubFault{Match: isGitRequest, Status: http.StatusNotFound}, cause: "not found"},
		{fault: forgetest.GitHubFault{Match: rig.On(rig.ReadPull), Status: http.StatusServiceUnavailable}, cause: "503"},
		{fault: forgetest.GitHubFault{Match: rig.On(rig.ReadPull), Hold: true}, cause: "did not answer"},
		{fault: forgetest.GitHubFault{Match: rig.On(rig.ReadRole), Status: http.StatusBadGateway}, cause: "rights of"},
	}
	for _, o := range outages {
		s := rig.AsStandIn(rig.NewStoryWith(t, host, nil, bot))
		o.pull = s.Add(rig.Files("src", 12))
		o.card = o.pull.WaitState("waiting")
		o.GitHubInjection = s.Hub.Inject(o.fault)
		o.command = o.pull.Say(s.Maintainer, "/approve "+o.card.Digest)
	}

	// A gate whose card can't be posted must not look as if it could be answered.
	s := rig.AsStandIn(rig.NewStoryWith(t, host, nil, bot))
	mute := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.PostComment), Status: http.StatusForbidden})
	cardless := s.Add(rig.Files("src", 12))
	says(t, cardless.WaitSignal(gate.Error).Description, "Can't comment on this", "403")
	mute.Clear()

	for _, o := range outages {
		says(t, strings.ToLower(o.pull.WaitSignal(gate.Error).Description), o.cause)
		o.pull.NeverGreen()
		o.Clear()
	}
	// The gate has not ended, and the command has waited.
	for _, o := range outages {
		if accepted, reply := o.pull.WaitAnswer(o.command); !accepted {
			t.Errorf("after %q the approval was refused: %s", o.cause, reply)
		}
		o.pull.WaitSignal(gate.Success)
	}
	cardless.WaitState("waiting")
	cardless.WaitSignal(gate.Failure)
	bot.WaitMetric(float64(len(outages)), "reconcile_failures_total")
}

func TestAnEarlierHeadThatTakesNoStatusKeepsNothingBack(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	pull := s.Add(rig.Files("notes", 1))
	earlier := pull.Head()
	pull.WaitSignal(gate.Success)
	broken := s.Hub.Inject(forgetest.GitHubFault{Status: http.StatusInternalServerError,
		Match: func(r forgetest.GitHubRequest) bool { return strings.HasSuffix(r.Path, "/statuses/"+earlier) }})
	s.Amend(pull, rig.Files("src", 12))
	pull.Approve(s.Maintainer)
	broken.Clear()
	pull.WaitSignalOn(earlier, gate.Pending)
}

func TestARepositoryThatHangsDoesNotStarveTheOthers(t *testing.T) {
	t.Parallel()
	stuck := rig.NewStandIn(t, nil, "HUMANGATE_WORKERS=4")
	hang := stuck.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.ReadPull), Hold: true})
	var commits []forgetest.GitHubCommit
	for i := range 64 {
		commits = append(commits, forgetest.GitHubCommit{Branch: fmt.Sprint("stuck-", i), Files: rig.Files("notes", 1)})
	}
	stuck.Hub.Import(t, stuck.Agent, commits...)
	for _, commit := range commits {
		stuck.Hub.Open(t, stuck.Agent, commit.Branch, "main")
	}
	stuck.Hub.SettleDeliveries()

	// Taking turns, it would have to wait for all of them to time out.
	other := rig.AsStandIn(rig.NewStoryWith(t, stuck.Host, nil, stuck.Bot))
	other.Add(rig.Files("src", 12)).Approve(other.Maintainer)
	if hits := hang.Hits(); hits == 0 || hits > len(commits)/2 {
		t.Errorf("it was served after %d requests of the other repository", hits)
	}
	stuck.Bot.WaitMetric(1, "queue_depth")
	stuck.Bot.WaitMetric(0.001, "queue_age_seconds")
}
