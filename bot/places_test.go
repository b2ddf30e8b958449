package bot_test

import (
	"testing"
	"time"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// Replies returns all of the bot's replies, oldest first.
func (p *pull) Replies() (bodies []string) {
	for _, c := range p.story.Repo.Comments(p.Number) {
		if _, ok := readReply(c); ok {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

// HasReplies fails the test unless, after two more sweeps, the replies have these words, one each.
func (p *pull) HasReplies(words ...string) {
	s := p.story
	s.t.Helper()
	s.WaitSweep()
	s.WaitSweep()
	replies := p.Replies()
	if len(replies) != len(words) {
		s.t.Fatalf("the replies are %q, and should say %q", replies, words)
	}
	for i, reply := range replies {
		says(s.t, reply, words[i])
	}
}

// places has the ways to write something in a review.
var places = map[string]func(p *pull, as gate.Person, body string){
	"body":      func(p *pull, as gate.Person, body string) { p.story.Repo.Review(as, p.Number, body, false) },
	"line":      func(p *pull, as gate.Person, body string) { p.story.Repo.CommentOnLine(as, p.Number, body) },
	"dismissal": func(p *pull, as gate.Person, body string) { p.story.Repo.DismissReview(as, p.Number, body) },
}

func TestADenialInAReviewHoldsOnceWhetherOrNotItIsDelivered(t *testing.T) {
	for place, write := range places {
		for name, lost := range map[string]bool{"delivered": false, "lost": true} {
			t.Run(place+"/"+name, func(t *testing.T) {
				onBoth(t, nil, func(_ *testing.T, s *story) {
					pull := s.Open(files("src", 1))
					pull.WaitSignal(gate.Success)
					stop := func() {}
					if lost {
						stop = s.LoseDeliveries()
					}
					write(pull, s.Maintainer, "/deny not like this")
					pull.WaitWords("denied", "not like this")
					stop()
					pull.Push(files("other", 1))
					pull.WaitState("waiting")
					pull.HasReplies()
					pull.WaitState("waiting")
				})
			})
		}
	}
}

func TestADenialOnALineNeedsNoSweepAndNoSubscription(t *testing.T) {
	betweenSweeps(t, nil, func(t *testing.T, s *story) {
		s.Route(func(d fakeforge.Delivery) []time.Duration {
			if d.Kind == forge.LineCommented {
				return nil
			}
			return []time.Duration{0}
		})
		open, closed := s.Open(files("src", 1)), s.Open(files("docs", 1))
		closed.WaitSignal(gate.Success)
		s.Repo.Close(s.Agent, closed.Number)
		closed.WaitSignal(gate.Pending)
		for _, pull := range []*pull{open, closed} {
			if accepted, reply := pull.WaitAnswer(s.Repo.CommentOnLine(s.Maintainer, pull.Number, "/deny")); !accepted {
				t.Fatal(reply)
			}
		}
		open.WaitState("denied")
		s.Repo.Reopen(s.Agent, closed.Number)
		closed.WaitState("waiting")
	})
}

func TestAnApprovalDoesNotBuryADenialOnALineWhoseDeliveryIsSlow(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		s.Route(func(d fakeforge.Delivery) []time.Duration {
			if d.Kind == forge.Reviewed || d.Kind == forge.LineCommented {
				return []time.Duration{10 * time.Second}
			}
			return []time.Duration{0}
		})
		s.Repo.CommentOnLine(s.Second, pull.Number, "/deny")
		time.Sleep(3 * time.Second)
		pull.Approve(s.Maintainer)
		pull.WaitState("denied")
	})
}

func TestOfTheApprovalsInAReviewOnlyItsBodyCounts(t *testing.T) {
	for place, write := range places {
		t.Run(place, func(t *testing.T) {
			onBoth(t, nil, func(_ *testing.T, s *story) {
				pull := s.Open(files("src", 12))
				write(pull, s.Maintainer, "/approve "+pull.WaitState("waiting").Digest)
				if place == "body" {
					pull.WaitState("approved")
					pull.HasReplies()
					return
				}
				pull.HasReplies("post it again")
				pull.NeverGreen()
			})
		})
	}
}

func TestARefusedReviewIsAnsweredOnce(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		s.Repo.Review(s.Writer, pull.Number, "/deny", false)
		s.Repo.CommentOnLine(s.Reader, pull.Number, "/deny")
		pull.HasReplies("was refused", "was refused")
	})
}

func TestACommandInAnEditOrADescriptionGetsAReplyAndNoEffect(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		own, others := pull.Say(s.Maintainer, "/deyn"), pull.Say(s.Second, "fine")
		line := s.Repo.CommentOnLine(s.Admin, pull.Number, "hm")
		for _, write := range []func(){
			func() { s.Repo.EditComment(s.Maintainer, own, "/deny") },
			func() { s.Repo.EditComment(s.Maintainer, own, "/deny for a reason") }, // no new command
			func() { s.Repo.EditComment(s.Writer, others, "/deny") },
			func() { s.Repo.EditComment(s.Admin, line, "/deny") },
			func() { s.Repo.Describe(s.Agent, pull.Number, "text", "text\n/gate") },
			func() { s.Repo.Describe(s.Agent, pull.Number, "text\n/gate", "more text\n/gate") },
		} {
			time.Sleep(3 * time.Second)
			write()
		}
		pull.HasReplies("`maintainer`, that had no effect", "`writer`, that had no effect", "`admin`, that had no effect", "`agent`, that had no effect")
		pull.WaitSignal(gate.Success)
	})
}

func TestALostDenialThatWasEditedSinceIsStillAnswered(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 1))
		pull.WaitSignal(gate.Success)
		stop := s.LoseDeliveries()
		denial := pull.Say(s.Maintainer, "/deny")
		stop()
		time.Sleep(2 * time.Second)
		s.Repo.EditComment(s.Maintainer, denial, "/deny for a reason")
		pull.HasReplies("post it again")
	})
}

func TestAnApprovalDoesNotBuryADenialThatOnlyTheSweepCanFind(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		s.WaitSweep()
		time.Sleep(3 * time.Second)
		s.Repo.DismissReview(s.Second, pull.Number, "/deny not like this")
		time.Sleep(3 * time.Second)
		pull.Approve(s.Maintainer)
		pull.WaitWords("denied", "not like this")
	})
}

func TestAReviewActsOnceThoughTheForgesClockRunsAhead(t *testing.T) {
	for _, command := range []string{"/deny too much", "/gate too much"} {
		t.Run(command[1:], func(t *testing.T) {
			onBoth(t, nil, func(_ *testing.T, s *story) {
				pull := s.Open(files("src", 1))
				pull.WaitSignal(gate.Success)
				s.Repo.Review(s.Maintainer, pull.Number, command, false)
				s.Repo.PostdateReviews(10 * time.Second)
				pull.WaitSignal(gate.Failure)
				pull.Push(files("other", 1))
				next := pull.WaitState("waiting")
				pull.HasReplies()
				pull.Keeps(next)
			})
		})
	}
}

func TestAMergeYieldsToADenialThatWasNeverSent(t *testing.T) {
	merging(t, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		time.Sleep(2 * time.Minute)
		s.Repo.DismissReview(s.Second, pull.Number, "/deny")
		time.Sleep(3 * time.Second)
		says(t, pull.Refused(s.Agent, "/merge"), "it is denied")
	})
}
