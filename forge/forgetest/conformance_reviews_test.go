package forgetest

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"humangate/forge"
	"humangate/gate"
)

func conformReviews(t *testing.T, s *scene) {
	ctx, ref, in, repo := t.Context(), s.repo.Ref(), newInbox(t, s), s.repo.(Reviews)
	n, _ := s.open(t, "topic")
	s.repo.Hook(t, in.url, false)
	defer s.repo.Hook(t, "", false)
	listed := func() []forge.Comment {
		t.Helper()
		all, err := s.forge.(forge.ReviewReader).Reviews(ctx, ref, n)
		noError(t, err)
		for i, c := range all {
			wantSame(t, "it has an id and a time", c.ID != 0 && !c.Created.IsZero(), true)
			all[i].ID, all[i].Created, all[i].Updated = 0, time.Time{}, time.Time{}
		}
		slices.SortFunc(all, func(a, b forge.Comment) int { return cmp.Compare(a.Body, b.Body) })
		return all
	}
	wantSame(t, "before any review", len(listed()), 0)

	line := forge.Comment{Author: s.Second.Person, Body: "1: on a line", Unsent: true}
	id := repo.CommentOnLine(t, s.Second, n, "topic.txt", line.Body)
	in.take(t, forge.Event{Kind: forge.Reviewed, Repo: ref, Sender: line.Author, Pull: s.pull(t, n), Comment: forge.Comment{Author: line.Author}})
	react := s.forge.ThumbsUp
	if lines, ok := s.forge.(forge.LineReactor); ok {
		line.Place, line.Unsent, react = forge.OnLine, false, lines.ThumbsUpLine
		sent := in.take(t, forge.Event{Kind: forge.LineCommented, Repo: ref, Sender: line.Author, Pull: gate.Pull{Number: n}, Comment: line})
		wantSame(t, "the delivered id", sent.Comment.ID, id)
	}
	for range 2 {
		noError(t, react(ctx, ref, id))
	}
	wantSame(t, "the 👍", len(repo.LineThumbsUp(t, id)), 1)

	s.repo.Review(t, s.Maintainer, n, "2: a body", true)
	repo.DismissReview(t, s.Admin, n, "3: a dismissal")
	wantSame(t, "what the reviews say", listed(), []forge.Comment{line,
		{Place: forge.InReview, Author: s.Maintainer.Person, Body: "2: a body"},
		{Place: forge.InDismissal, Author: s.Admin.Person, Body: "3: a dismissal", Unsent: true}})
	comments, err := s.forge.Comments(ctx, ref, n)
	noError(t, err)
	wantSame(t, "the comments in the conversation", len(comments), 0)

	if hub, ok := s.repo.(*GitHubRepo); ok {
		in.take(t, forge.Event{Kind: forge.ReviewDismissed, Repo: ref, Sender: s.Admin.Person, Pull: s.pull(t, n)})
		hub.EditReview(t, s.Writer, n, "/deny")
		in.take(t, forge.Event{Kind: forge.ReviewEdited, Repo: ref, Sender: s.Writer.Person, Pull: s.pull(t, n), Before: "2: a body",
			Comment: forge.Comment{Place: forge.InReview, Author: s.Maintainer.Person, Body: "/deny", Edited: true}})
		hub.EditLineComment(t, s.Writer, id, "/deny")
		in.take(t, forge.Event{Kind: forge.ReviewEdited, Repo: ref, Sender: s.Writer.Person, Pull: gate.Pull{Number: n}, Before: line.Body,
			Comment: forge.Comment{Place: forge.OnLine, Author: line.Author, Body: "/deny", Edited: true}})
	}

	request := forge.Comment{Author: s.Maintainer.Person, Body: "4: two\nlines", RequestsChanges: true}
	s.repo.(Objections).RequestChanges(t, s.Maintainer, n, request.Body)
	in.take(t, forge.Event{Kind: forge.Reviewed, Repo: ref, Sender: request.Author, Pull: s.pull(t, n), Comment: request})
	request.Place = forge.InReview
	wantSame(t, "the requests for changes", slices.DeleteFunc(listed(), func(c forge.Comment) bool { return !c.RequestsChanges }), []forge.Comment{request})
}

func (r fakeRepo) RequestChanges(_ testing.TB, as Account, n int, body string) {
	r.repo.RequestChanges(as.Person, n, body)
}

func (r fakeRepo) CommentOnLine(_ testing.TB, as Account, n int, _, body string) int64 {
	return r.repo.CommentOnLine(as.Person, n, body)
}

func (r fakeRepo) LineThumbsUp(_ testing.TB, id int64) []gate.Person { return r.repo.ThumbsUp(id) }

func (r fakeRepo) DismissReview(_ testing.TB, as Account, n int, message string) {
	r.repo.DismissReview(as.Person, n, message)
}
