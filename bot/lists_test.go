package bot_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// callsOfASweep counts, by method, what the next sweep asks of the forge's API.
func (s *story) callsOfASweep() map[string]int {
	calls := map[string]int{}
	s.Inject(func(c call) fault {
		if !c.toStore() && !c.toGit() && c.Method != "Self" {
			calls[c.Method]++
		}
		return fault{}
	})
	time.Sleep(s.Settings.Sweep)
	s.Inject(nil)
	return calls
}

func TestAnIdleSweepReadsOnlyLists(t *testing.T) {
	on(t, fakeforge.GitHub, policyFile("approvals: 2"), func(t *testing.T, s *story) {
		s.Open(files("small", 1)).WaitSignal(gate.Success)
		for i := range 4 {
			pull := s.Open(files(fmt.Sprint("src", i), 12))
			approve := "/approve " + pull.WaitState("waiting").Digest
			pull.Accepted(s.Maintainer, approve)
			if s.Repo.CommentOnLine(s.Writer, pull.Number, "a remark"); i == 0 {
				pull.Accepted(s.Second, approve)
				for range 30 {
					pull.Say(s.Writer, "more than a list holds")
				}
			}
		}
		s.WaitSweep()
		s.WaitSweep()
		calls := s.callsOfASweep()
		if calls["ListPulls"] != 2 || calls["Member"] != 1 || calls["Pull"]+calls["Conversations"]+calls["Repo"]+calls["Groups"] > 0 {
			t.Errorf("an idle sweep calls %v", calls)
		}
		s.Repo.Comment(s.Writer, 1, "hello")
		if calls = s.callsOfASweep(); calls["Conversations"] != 1 || calls["Pull"] > 0 {
			t.Errorf("after a comment, a sweep calls %v", calls)
		}
	})
}

// Each act comes after sweeps that found nothing, and so must get past what those remember.
func TestASweepFromListsFindsWhatNoDeliveryTold(t *testing.T) {
	held := func(p *pull, old card) { p.WaitNewGate(old) }
	denied := func(p *pull, _ card) { p.WaitState("denied") }
	voided := func(p *pull, _ card) {
		p.WaitCard("without the vote", func(c card) bool { return !strings.Contains(c.Body, "Approved so far") })
	}
	for name, c := range map[string]struct {
		act   func(*story, *pull, card)
		found func(*pull, card)
	}{
		"a forged status": {func(s *story, p *pull, _ card) { s.Repo.PostStatus(s.Agent, p.Head(), "HumanGate", gate.Success) }, held},
		"an edited card":  {func(s *story, _ *pull, c card) { s.Repo.EditComment(s.Agent, c.ID, c.Body+"\nedited") }, held},
		"a deleted card":  {func(s *story, _ *pull, c card) { s.Repo.DeleteComment(s.Agent, c.ID) }, held},
		"a doubled card": {func(s *story, p *pull, c card) { s.Repo.Comment(s.Bot, p.Number, c.Body) },
			func(p *pull, _ card) { p.WaitState("waiting") }},
		"a push":           {func(_ *story, p *pull, _ card) { p.Push(files("more", 1)) }, held},
		"a closing":        {func(s *story, p *pull, _ card) { s.Repo.Close(s.Agent, p.Number) }, func(p *pull, _ card) { p.WaitState("closed") }},
		"a comment's no":   {func(s *story, p *pull, _ card) { p.Say(s.Second, "/deny") }, denied},
		"a review's no":    {func(s *story, p *pull, _ card) { s.Repo.Review(s.Second, p.Number, "/deny", false) }, denied},
		"a diff line's no": {func(s *story, p *pull, _ card) { s.Repo.CommentOnLine(s.Second, p.Number, "/deny") }, denied},
		"a no past the end of the list": {func(s *story, p *pull, _ card) {
			for range 30 {
				p.Say(s.Writer, "chatter")
			}
			p.Say(s.Second, "/deny")
		}, denied},
		"a voter without the right": {func(s *story, _ *pull, _ card) { s.Repo.SetRole(s.Maintainer, gate.RoleRead) }, voided},
		"a voter's push that was taken back": {func(s *story, p *pull, _ card) {
			was := p.Live()
			s.Repo.Push(s.Maintainer, was.From, s.Repo.Commit(was.Head, files("more", 1)))
			p.ForcePush(was.Head)
		}, voided},
	} {
		for way, refusal := range map[string]error{"with lists": nil, "without": forge.ErrForbidden} {
			t.Run(name+" "+way, func(t *testing.T) {
				on(t, fakeforge.GitHub, policyFile("approvals: 2", "bar_pushers: true"), func(_ *testing.T, s *story) {
					if refusal != nil {
						s.Repo.Refuse("ListPulls", refusal)
					}
					pull := s.Open(files("src", 12))
					pull.Accepted(s.Maintainer, "/approve "+pull.WaitState("waiting").Digest)
					s.WaitSweep()
					s.WaitSweep()
					time.Sleep(s.Settings.Sweep - time.Minute) // so that the next sweep finds a command too young to be lost
					s.LoseDeliveries()
					shown := pull.WaitState("waiting")
					c.act(s, pull, shown)
					c.found(pull, shown)
				})
			})
		}
	}
}

func TestOneFailedCallDoesNotHaveASweepInspectAll(t *testing.T) {
	for method, want := range map[string]int{"ListPulls": 0, "Conversations": 0, "Member": 1} {
		t.Run(method, func(t *testing.T) {
			on(t, fakeforge.GitHub, policyFile("approvals: 2"), func(t *testing.T, s *story) {
				s.Open(files("small", 1)).WaitSignal(gate.Success)
				pull := s.Open(files("src", 12))
				pull.Accepted(s.Maintainer, "/approve "+pull.WaitState("waiting").Digest)
				s.WaitSweep()
				s.WaitSweep()
				pull.Say(s.Writer, "hello")
				failed, looks := false, 0
				s.Inject(func(c call) (f fault) {
					if c.Method == "Pull" {
						looks++
					}
					f.Fail = c.Method == method && !failed
					failed = failed || f.Fail
					return f
				})
				time.Sleep(s.Settings.Sweep)
				if s.Inject(nil); !failed || looks != want {
					t.Errorf("the sweep took %d looks, want %d; the call was made: %t", looks, want, failed)
				}
			})
		})
	}
}

func TestASweepAppliesTheRulesOfANewNameThatALookHasFoundFirst(t *testing.T) {
	underBaseOn(t, fakeforge.GitHub, "branches: [main, release]", nil, func(_ *testing.T, s *story, _ baseRepo) {
		s.Repo.Move(s.Admin, "labs", "app")
		s.Repo.Push(s.Admin, "release", s.Repo.Tip("main"))
		busy, quiet := s.Open(files("one", 1)), s.OpenCommit(s.Agent, s.Repo.Commit(s.Repo.Tip("main"), files("two", 1)), "release")
		s.WaitSweep()
		stop := s.LoseDeliveries()
		s.Repo.Move(s.Admin, "acme", "app")
		stop()
		busy.Push(files("more", 1))
		s.WaitSweep()
		if got := quiet.Status(); got.Signal != gate.Success {
			s.t.Errorf("into a branch that the base gates, the status is %+v", got)
		}
	})
}

// slowToClaim is a replica's store that leaves all jobs to the others for a while.
type slowToClaim struct {
	store.Store
	until time.Time
}

func (s slowToClaim) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*store.Job, error) {
	if now.Before(s.until) {
		now = time.Unix(0, 0)
	}
	return s.Store.Claim(ctx, queue, now, skip)
}

func TestASweepCorrectsTheVerdictsOfAReplicaWithOldSettings(t *testing.T) {
	on(t, fakeforge.GitHub, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("one", 1))
		pull.WaitSignal(gate.Success)
		s.Settings.PolicyFile = filepath.Join(t.TempDir(), "policy.yml")
		if err := os.WriteFile(s.Settings.PolicyFile, []byte("protected: [one/]"), 0o600); err != nil {
			t.Fatal(err)
		}
		old := s.process()
		s.startOn(slowToClaim{old.store, time.Now().Add(time.Minute)})
		time.Sleep(time.Minute / 2)
		old.kill()
		s.WaitSweep()
		if got := pull.Status(); got.Signal != gate.Failure {
			t.Errorf("under the new policy the status is %+v", got)
		}
	})
}
