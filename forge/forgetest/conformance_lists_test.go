package forgetest

import (
	"testing"

	"humangate/forge"
	"humangate/gate"
)

// conformLists holds what a forge lists to what it says of each pull request alone.
func conformLists(t *testing.T, s *scene) {
	lister, lists := s.forge.(forge.Lister)
	if wantSame(t, "it has lists", lists, s.forge.Name() == "github"); !lists {
		return
	}
	ctx, ref := t.Context(), s.repo.Ref()
	closed, _ := s.open(t, "closed")
	s.repo.Close(t, s.Agent, closed)
	n, head := s.open(t, "topic")
	noError(t, s.forge.SetStatus(ctx, ref, head, "humangate", gate.NewStatus(gate.Pending, "Waiting", "https://example.com/gate")))
	s.repo.PostStatus(t, s.Writer, head, "build", gate.Success)
	card, err := s.forge.CreateComment(ctx, ref, n, "a card")
	noError(t, err)
	s.repo.Comment(t, s.Writer, n, "hello")
	s.repo.Review(t, s.Maintainer, n, "a body", true)
	s.repo.(Reviews).CommentOnLine(t, s.Second, n, "topic.txt", "on a line")
	list := func() forge.ListedPull {
		t.Helper()
		page, err := lister.ListPulls(ctx, ref, "")
		noError(t, err)
		if page.Repo != ref || page.Queued || page.Next != "" || len(page.Pulls) != 1 {
			t.Fatalf("the page is %+v", page)
		}
		return page.Pulls[0]
	}

	_, titled, err := s.forge.(forge.Titles).TitledPull(ctx, ref, n)
	noError(t, err)
	want := forge.ListedPull{Number: n, Author: titled.Pull.Author, Head: head, From: "topic", Target: "main", Title: titled.Title,
		Statuses: map[string]forge.Status{}, Comments: 2}
	for _, name := range []string{"humangate", "build"} {
		want.Statuses[name], err = s.forge.Status(ctx, ref, head, name)
		noError(t, err)
	}
	want.Reviews, err = s.forge.(forge.ReviewReader).Reviews(ctx, ref, n)
	noError(t, err)
	wantSame(t, "it gets a stamp", Poll(func() bool { want.Stamp = list().Stamp; return want.Stamp != "" }), true)
	wantSame(t, "the listed pull request", list(), want)

	comments, err := s.forge.Comments(ctx, ref, n)
	noError(t, err)
	conversations, err := lister.Conversations(ctx, ref, []int{n})
	noError(t, err)
	wantSame(t, "the conversation", conversations[n], comments)

	for _, body := range []string{"edited", "edited again at once"} {
		before := list().Stamp
		s.repo.EditComment(t, s.Writer, card, body)
		wantSame(t, "an edit keeps a stamp", before != "" && list().Stamp == before, false)
	}
}
