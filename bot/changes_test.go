package bot_test

import (
	"testing"

	"humangate/gate"
)

// requests has the ways to ask for changes in words that the bot reads.
var requests = map[string]func(p *pull, as gate.Person, text string){
	"comment": func(p *pull, as gate.Person, text string) { p.Say(as, "/changes "+text) },
	"review":  func(p *pull, as gate.Person, text string) { p.story.Repo.RequestChanges(as, p.Number, text) },
	"both": func(p *pull, as gate.Person, text string) {
		p.story.Repo.RequestChanges(as, p.Number, "/changes "+text)
	},
	"line": func(p *pull, as gate.Person, text string) { p.story.Repo.CommentOnLine(as, p.Number, "/changes "+text) },
}

func TestARequestForChangesActsOnceWhetherOrNotItIsDelivered(t *testing.T) {
	for way, ask := range requests {
		for name, lost := range map[string]bool{"delivered": false, "lost": true} {
			t.Run(way+"/"+name, func(t *testing.T) {
				onBoth(t, nil, func(_ *testing.T, s *story) {
					pull := s.Open(files("src", 12))
					pull.WaitState("waiting")
					stop := func() {}
					if lost {
						stop = s.LoseDeliveries()
					}
					ask(pull, s.Maintainer, "split it:\r\n- one\r\n- two")
					pull.WaitWords("changes_requested", "split it:\n- one\n- two")
					stop()
					pull.Push(files("more", 1))
					pull.WaitWords("waiting", "split it:", "1 file differs from the version on which changes were asked for")
					pull.HasReplies("@" + s.Maintainer.Login + ": you asked for changes")
					pull.NeverGreen()
					pull.Approve(s.Maintainer)
					pull.HasReplies("you asked for changes")
					pull.WaitSignal(gate.Success)
				})
			})
		}
	}
}

func TestAReviewThatRequestsChangesIsLeftAloneWhereItDoesNotCount(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		small, large := s.Open(files("docs", 1)), s.Open(files("src", 12))
		small.WaitSignal(gate.Success)
		shown := large.WaitState("waiting")
		s.Repo.RequestChanges(s.Maintainer, small.Number, "a typo")
		s.Repo.RequestChanges(s.Writer, large.Number, "no")
		large.HasReplies()
		large.Keeps(shown)
		small.WaitSignal(gate.Success)
		small.Push(files("src", 12))
		small.HasReplies()
		small.WaitState("waiting")
	})
}

func TestACommandOnAnUngatedPullRequestIsAnsweredOnce(t *testing.T) {
	onBoth(t, nil, func(_ *testing.T, s *story) {
		s.Repo.Push(s.Maintainer, "side", s.Repo.Tip("main"))
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		other := s.OpenCommit(s.Agent, pull.Head(), "side")
		other.Say(s.Maintainer, "/approve")
		other.HasReplies("doesn't gate pull requests into `side`")
	})
}

func TestEachCommandOfACommentHasItsPeopleLookedUp(t *testing.T) {
	betweenSweeps(t, nil, func(_ *testing.T, s *story) {
		pull := s.Open(files("src", 12))
		pull.WaitState("waiting")
		pull.Say(s.Maintainer, "/humangate help\n/delegate @"+s.Writer.Login)
		pull.WaitWords("waiting", "shares their vote")
	})
}
