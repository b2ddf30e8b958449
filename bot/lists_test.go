package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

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
