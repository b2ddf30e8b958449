package bot_test

import (
	"testing"
	"time"

	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// delayed has the deliveries of what do does come a minute late.
func (s *story) delayed(do func()) {
	s.Route(func(fakeforge.Delivery) []time.Duration { return []time.Duration{time.Minute} })
	do()
	s.Route(nil)
}

// unheard loses the deliveries of what do does.
func (s *story) unheard(do func()) {
	defer s.LoseDeliveries()()
	do()
}

func TestARequestThatAPushOvertakesStillHolds(t *testing.T) {
	for way, ask := range requests {
		for name, mishap := range map[string]func(*story, func()){"late": (*story).delayed, "lost": (*story).unheard} {
			t.Run(way+"/"+name, func(t *testing.T) {
				onBoth(t, nil, func(_ *testing.T, s *story) {
					pull := s.Open(files("src", 12))
					pull.WaitState("waiting")
					time.Sleep(time.Minute)
					mishap(s, func() { ask(pull, s.Maintainer, "no") })
					time.Sleep(2 * time.Second)
					pull.ForcePush(s.Repo.Commit(s.Repo.Tip("main"), files("src", 1)))
					pull.WaitState("changes_requested")
					pull.HasReplies("@maintainer: your request for changes may be about an earlier version")

					// What that push did is still new to the person who asked.
					pull.Push(files("more", 1))
					pull.WaitWords("waiting", "12 files differ from the version last shown")
				})
			})
		}
	}
}

func TestARequestByReviewOutlastsTheStore(t *testing.T) {
	onBoth(t, nil, func(t *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		s.Repo.RequestChanges(s.Maintainer, pull.Number, "no")
		old := pull.WaitState("changes_requested")
		time.Sleep(time.Minute)
		s.dir = storeDir(t)
		s.Start()
		s.PushTo("main", files("other", 1)) // an empty store knows no repository until a delivery comes
		pull.WaitCard("that waits for changes again", func(c card) bool { return c.Digest != old.Digest && c.State == "changes_requested" })
	})
}

func TestAReviewActsOnceThoughTheForgesClockIsAhead(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		s.Repo.RequestChanges(s.Maintainer, pull.Number, "one\r\ntwo")
		s.Repo.PostdateReviews(30 * time.Second)
		pull.WaitState("changes_requested")
		pull.Push(files("more", 1))
		shown := pull.WaitState("waiting")
		s.WaitSweep()
		s.WaitSweep()
		pull.Keeps(shown)
	})
}

func TestALateWishNeverTakesAPushThatOvertookIt(t *testing.T) {
	for name, wish := range map[string]func(*pull){
		"comment": func(p *pull) { p.Say(p.story.Writer, whenGreen) },
		"review":  func(p *pull) { p.story.Repo.Review(p.story.Writer, p.Number, whenGreen, false) },
	} {
		t.Run(name, func(t *testing.T) {
			merging(t, func(t *testing.T, s *story) {
				pull := s.Open(files("src", 1))
				time.Sleep(time.Minute)
				s.delayed(func() { wish(pull) })
				pull.Push(files("slipped-in", 1))
				if time.Sleep(time.Hour); pull.Live().Merged {
					t.Fatal("it was merged")
				}
				pull.HasReplies("may not be the one that you saw")
			})
		})
	}
}

func TestAWishInAReviewIsFoundThereAgain(t *testing.T) {
	merging(t, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		s.Repo.Review(s.Writer, pull.Number, whenGreen, false)
		pull.WaitWords("waiting", "A merge waits")
		pull.Accepted(s.Maintainer, "/approve "+pull.WaitState("waiting").Digest)
		pull.waitMerged()
	})
}

func TestAWishIsNotTriedBeforeTheConversationIsRead(t *testing.T) {
	for words, happen := range map[string]func(*story, *pull, int64){
		"was deleted":  func(s *story, _ *pull, wish int64) { s.Repo.DeleteComment(s.Writer, wish) },
		"it is denied": func(s *story, p *pull, _ int64) { s.unheard(func() { p.Say(s.Maintainer, "/deny") }) },
	} {
		t.Run(words, func(t *testing.T) {
			merging(t, func(_ *testing.T, s *story) {
				pull := s.Open(files("src", 1))
				time.Sleep(time.Minute)
				s.InjectOnce("Pull", fault{Stall: 5 * time.Second})
				wish := pull.Say(s.Writer, whenGreen)
				happen(s, pull, wish)
				pull.neverMerged(wish, words)
			})
		})
	}
}

func TestAReviewThatRequestsChangesStopsAWishOnAClearPullRequest(t *testing.T) {
	merging(t, func(_ *testing.T, s *story) {
		pull, wish := wished(s, 1)
		s.Repo.RequestChanges(s.Maintainer, pull.Number, "not yet")
		pull.neverMerged(wish, "asked for changes")
	})
}

func TestAnEditIsAnsweredForTheCommandThatItAdds(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		approve := "/approve " + pull.WaitState("waiting").Digest
		comment := pull.Say(s.Maintainer, approve)
		pull.WaitSignal(gate.Success)
		s.Repo.EditComment(s.Maintainer, comment, approve+"\n/merge")
		pull.HasReplies("nothing was merged")
	})
}

func TestEditingAWishOutOfAVoteLeavesTheVoteUnquestioned(t *testing.T) {
	on(t, fakeforge.Gitea, nil, func(_ *testing.T, s *story) {
		s.SetPolicy("approvals: 2")
		pull := s.Open(files("src", 12))
		approve := "/approve " + pull.WaitState("waiting").Digest
		comment := pull.Say(s.Maintainer, approve+"\n"+whenGreen)
		pull.WaitWords("waiting", "A merge waits")
		s.Repo.EditComment(s.Maintainer, comment, approve)
		pull.HasReplies("is cancelled")
	})
}

func TestANoBelowAnUnclearCommandIsNotPassedOver(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.Approve(s.Maintainer)
		pull.Say(s.Second, "/approve came too soon, I think.\n/deny")
		pull.HasReplies("Start a new comment with `/deny`")
	})
}

func TestALostNoStopsAMergeThatComesWithTheApproval(t *testing.T) {
	for name, merge := range map[string]string{"now": "/merge", "when green": whenGreen} {
		for no, state := range map[string]string{"/deny": "denied", "/changes wait": "changes_requested"} {
			t.Run(name+"/"+state, func(t *testing.T) {
				merging(t, func(t *testing.T, s *story) {
					pull := s.Open(files("src", 12))
					digest := pull.WaitState("waiting").Digest
					s.unheard(func() { pull.Say(s.Second, no) })
					time.Sleep(2 * time.Second)
					pull.Say(s.Maintainer, "/approve "+digest+"\n"+merge)
					if time.Sleep(time.Hour); pull.Live().Merged {
						t.Fatal("it was merged")
					}
					pull.WaitState(state)
				})
			})
		}
	}
}

func TestClosingOrRetargetingShakesOffNoRequest(t *testing.T) {
	byReview := func(p *pull) { requests["review"](p, p.story.Maintainer, "no") }
	lostComment := func(p *pull) { p.story.unheard(func() { p.Say(p.story.Maintainer, "/changes no") }) }
	closing := func(p *pull) { p.story.Repo.Close(p.story.Agent, p.Number) }
	reopening := func(p *pull) { p.story.Repo.Reopen(p.story.Agent, p.Number) }
	into := func(branch string) func(*pull) {
		return func(p *pull) { p.story.Repo.Retarget(p.story.Agent, p.Number, branch) }
	}
	for name, c := range map[string]struct{ ask, leave, comeBack func(*pull) }{
		"review, closed":        {byReview, closing, reopening},
		"review, ungated":       {byReview, into("side"), into("main")},
		"lost comment, ungated": {lostComment, into("side"), into("main")},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, nil, func(_ *testing.T, s *story) {
				s.Repo.Push(s.Maintainer, "side", s.Repo.Tip("main"))
				pull := s.Open(files("src", 12))
				pull.WaitState("waiting")
				time.Sleep(time.Minute)
				c.ask(pull)
				c.leave(pull)
				s.WaitSweep()
				s.WaitSweep()
				pull.ForcePush(s.Repo.Commit(s.Repo.Tip("main"), files("src", 1)))
				c.comeBack(pull)
				pull.WaitWords("waiting", "asked for changes")
				pull.NeverGreen()
			})
		})
	}
}
