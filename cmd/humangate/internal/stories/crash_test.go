package stories

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

// onEitherStore tells a story twice, each time with a bot that has one of the stores.
func onEitherStore(t *testing.T, story func(t *testing.T, host *forgetest.GitHub, bot *rig.Bot)) {
	t.Helper()
	for _, store := range []string{"embedded", "redis"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			var env []string
			if store == "redis" {
				env = append(env, rig.StartRedis(t).Env())
			}
			host := rig.StartGitHub(t, forgetest.GitHubOptions{NoRateLimits: true})
			story(t, host, rig.StartBot(t, host, env...))
		})
	}
}

// acknowledged waits until the bot has answered every delivery so far with 202.
func acknowledged(t *testing.T, s rig.StandIn) {
	t.Helper()
	s.Hub.SettleDeliveries()
	for _, d := range s.Hub.Deliveries() {
		if d.Status != http.StatusAccepted {
			t.Fatalf("the delivery %s %s got %d, %v", d.Event, d.Action, d.Status, d.Err)
		}
	}
}

// One kill finds a job at each point: every point has a repository of its own,
// whose request hangs there. The sweep could hide a lost push, but not a lost /approve.
func TestAKillAtAnyPointLosesNothingAndDoublesNothing(t *testing.T) {
	t.Parallel()
	type point struct {
		during, route string
		after         bool // the request has taken effect
	}
	points := []point{
		{"opening", forgetest.GitHubGitFetch, false},
		{"opening", rig.PostStatus, true},
		{"opening", rig.PostComment, false},
		{"opening", rig.PostComment, true},
		{"refusing", rig.PostComment, false},
		{"refusing", rig.PostComment, true},
		{"approving", rig.ReadRole, false},
		{"approving", rig.PostStatus, false},
		{"approving", rig.PostStatus, true},
		{"approving", rig.EditComment, false},
		{"approving", rig.EditComment, true},
		{"approving", rig.PostReaction, true},
	}
	onEitherStore(t, func(t *testing.T, host *forgetest.GitHub, bot *rig.Bot) {
		var hangs []*forgetest.GitHubInjection
		var checks []func()
		for _, p := range points {
			s := rig.AsStandIn(rig.NewStoryWith(t, host, nil, bot))
			var pull *rig.Pull
			var digest string
			if p.during != "opening" {
				pull = s.Add(rig.Files("src", 12))
				digest = pull.WaitState("waiting").Digest
			}
			hang := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(p.route), After: p.after, Hold: true})
			state, signal, replies, command := "waiting", gate.Failure, 0, int64(0)
			switch p.during {
			case "opening":
				pull = s.Add(rig.Files("src", 12))
			case "refusing":
				replies, command = 1, pull.Say(s.Writer, "/approve "+digest)
			case "approving":
				state, signal, command = "approved", gate.Success, pull.Say(s.Maintainer, "/approve "+digest)
			}
			s.WaitStruck(hang)
			acknowledged(t, s)

			hangs = append(hangs, hang)
			checks = append(checks, func() {
				t.Logf("%+v", p)
				if command != 0 {
					pull.WaitAnswer(command)
				}
				pull.WaitState(state)
				pull.WaitSignal(signal)
				pull.Rejudge()
				if cards, got := pull.Cards(), pull.Replies(); len(cards) != 1 || cards[0].State != state || len(got) != replies+1 {
					t.Errorf("%+v left %d cards and the replies %+v", p, len(cards), got)
				}
			})
		}
		bot.Kill()
		for _, hang := range hangs {
			hang.Clear()
		}
		bot.Start()
		for _, check := range checks {
			check()
		}
		if doubles := bot.Metric("forge_calls_total", `method="DELETE"`); doubles > 0 {
			t.Errorf("%v comments were doubled, and deleted again", doubles)
		}
	})
}

// These kills fall between requests too, such as inside the store's own writes.
func TestKillsInTheMiddleOfABurstLoseNoApproval(t *testing.T) {
	t.Parallel()
	onEitherStore(t, func(t *testing.T, host *forgetest.GitHub, bot *rig.Bot) {
		s := rig.AsStandIn(rig.NewStoryWith(t, host, nil, bot))
		var pulls []*rig.Pull
		for i := range 8 {
			pulls = append(pulls, s.Add(rig.Files(fmt.Sprint("src", i), 12)))
		}
		digests, commands := map[int]string{}, map[int]int64{}
		for _, pull := range pulls {
			digests[pull.Number] = pull.WaitState("waiting").Digest
		}
		for batch := range slices.Chunk(pulls, 2) {
			for _, pull := range batch {
				pull.Say(s.Writer, "/approve "+digests[pull.Number])
				commands[pull.Number] = pull.Say(s.Maintainer, "/approve "+digests[pull.Number])
			}
			s.Hub.SettleDeliveries()
			bot.Kill()
			bot.Start()
		}
		for _, pull := range pulls {
			if accepted, reply := pull.WaitAnswer(commands[pull.Number]); !accepted {
				t.Fatalf("#%d was refused: %s", pull.Number, reply)
			}
			pull.WaitState("approved")
			pull.WaitSignal(gate.Success)
			rig.Until(t, "exactly one refusal", func() bool { return len(pull.Replies()) == 1 })
		}
	})
}

// A request can outlive its sender, and land after the next run has looked for it.
func TestACommentThatLandsAfterARestartIsRemoved(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	hang := s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.PostComment), Hold: true, Times: 1})
	pull := s.Add(rig.Files("src", 12))
	s.WaitStruck(hang)
	s.Bot.Kill()
	s.Bot.Start()
	lateCommentsAreRemoved(t, s, pull)
}

// So can one on which a gateway has given up.
func TestACommentThatLandsAfterItsRetryIsRemoved(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil, "HUMANGATE_SWEEP=1h")
	s.Add(rig.Files("notes", 1)).WaitSignal(gate.Success)
	s.WaitCalls(1, rig.On(rig.ListGroups)) // the first sweep is over
	s.Hub.Inject(forgetest.GitHubFault{Match: rig.On(rig.PostComment), Status: http.StatusGatewayTimeout, Times: 1})
	lateCommentsAreRemoved(t, s, s.Add(rig.Files("src", 12)))
}

func lateCommentsAreRemoved(t *testing.T, s rig.StandIn, pull *rig.Pull) {
	t.Helper()
	card := pull.WaitState("waiting")
	pull.Rejudge()

	for _, c := range s.Repo.Comments(t, pull.Number) {
		if c.Author.ID == s.Cast.Bot.ID {
			if _, err := s.Host.Adapter().CreateComment(t.Context(), s.Repo.Ref(), pull.Number, c.Body); err != nil {
				t.Fatal(err)
			}
		}
	}
	rig.Until(t, "one card and one reply", func() bool { return len(pull.Cards()) == 1 && len(pull.Replies()) == 1 })
	pull.Keeps(card)
}

func TestARestoredBackupBringsBackNoApprovalThatHasEnded(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	kept, denied, moved := s.Add(rig.Files("a", 12)), s.Add(rig.Files("b", 12)), s.Add(rig.Files("c", 12))
	keptCard := kept.Approve(s.Maintainer)
	denied.Approve(s.Maintainer)
	movedCard, approvedHead := moved.Approve(s.Maintainer), moved.Head()
	smallDenied, smallHeld := s.Add(rig.Files("e", 1)), s.Add(rig.Files("f", 1))
	smallDenied.WaitSignal(gate.Success)
	smallHeld.WaitSignal(gate.Success)
	s.Bot.Stop()
	file := filepath.Join(s.Bot.DataDir, "humangate.db")
	backup, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}

	s.Bot.Start("HUMANGATE_SWEEP=1h")
	denied.Accepted(s.Maintainer, "/deny")
	s.Amend(moved, rig.Files("d", 1))
	moved.WaitState("waiting")
	smallDenied.Accepted(s.Maintainer, "/deny")
	s.Hub.PostStatus(t, s.Writer, smallHeld.Head(), "humangate", gate.Success)
	heldCard := smallHeld.WaitState("waiting")
	s.Bot.Stop()
	pushBranch(t, s.Story, moved.Branch, approvedHead)
	if err := os.WriteFile(file, backup, 0o600); err != nil {
		t.Fatal(err)
	}

	s.Bot.Start()
	s.Bot.WaitMetric(2, "gates_total", `outcome="tampered"`) // the cards are not as the backup has them
	denied.Rejudge()                                         // until then the forge shows the denial from before the restore
	says(t, denied.WaitSignal(gate.Failure).Description, "Denied")
	denied.WaitState("denied")
	moved.WaitNewGate(movedCard)
	moved.WaitSignal(gate.Failure)
	kept.Keeps(keptCard)

	// These were clear in the backup, which knows of no card.
	smallDenied.Rejudge()
	says(t, smallDenied.Status().Description, "Denied")
	says(t, smallHeld.WaitNewGate(heldCard).Body, "set it back")
}
