package comments

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

var errBroken = errors.New("the connection broke")

// flaky counts writes, and can break the next one before or after it takes effect.
type flaky struct {
	forge.Forge
	breakBefore, breakAfter bool
	writes                  int
}

func (f *flaky) CreateComment(ctx context.Context, repo forge.Repo, number int, body string) (int64, error) {
	if f.writes++; f.breakBefore {
		f.breakBefore = false
		return 0, errBroken
	}
	id, err := f.Forge.CreateComment(ctx, repo, number, body)
	if f.breakAfter {
		f.breakAfter = false
		return 0, errBroken
	}
	return id, err
}

func (f *flaky) EditComment(ctx context.Context, repo forge.Repo, id int64, body string) error {
	f.writes++
	return f.Forge.EditComment(ctx, repo, id, body)
}

// patcher gives a diff of one file, or fails.
type patcher struct{ err error }

func (p patcher) Patch(_ context.Context, c gate.Change, _ int) (git.Patch, error) {
	return git.Patch{Change: c, Files: map[gate.Path]string{"CODEOWNERS": "+the added line\n"}}, p.err
}

type scene struct {
	*bottest.Scene
	forge   *flaky
	thread  Thread
	journal *records.Journal
	card    Card
}

func inScene(t *testing.T, tell func(*testing.T, *scene)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Scene: bottest.New(t, fakeforge.Gitea)}
		pull := s.Repo.Pull(s.Open("topic", map[string]string{"CODEOWNERS": "the added line\n"}))
		mirror, err := s.Source.Fetch(t.Context(), s.Known.Repo, []string{pull.Head}, []string{"main"})
		bottest.Must(t, err)
		facts := gate.Facts{DefaultBranch: "main", Pull: pull, Policy: gate.DefaultPolicy()}
		facts.Change, err = mirror.Change(t.Context(), git.Query{Head: pull.Head, Target: mirror.Tips["main"], Rules: mirror.Tips["main"], Policy: facts.Policy})
		bottest.Must(t, err)
		s.forge, s.journal = &flaky{Forge: s.Forge}, s.Journal(pull.Number)
		s.thread = Thread{Forge: s.forge, Repo: s.Known.Repo, Number: pull.Number, Bot: s.Bot.ID}
		s.card = Card{Record: gate.Decide(gate.Record{}, facts, nil, pull.ClosedAt).Record, Git: patcher{},
			Writers: func(context.Context) ([]gate.Member, error) { return nil, nil }}
		tell(t, s)
	})
}

func (s *scene) want(t *testing.T, comments, writes int) []forge.Comment {
	t.Helper()
	all := s.Repo.Comments(s.thread.Number)
	if len(all) != comments || s.forge.writes != writes {
		t.Fatalf("%d comments after %d writes, want %d after %d", len(all), s.forge.writes, comments, writes)
	}
	return all
}

func TestTheCardIsPostedOnceWhereverTheRequestBreaks(t *testing.T) {
	for _, before := range []bool{true, false} {
		inScene(t, func(t *testing.T, s *scene) {
			s.forge.breakBefore, s.forge.breakAfter = before, !before
			bottest.Must(t, s.thread.WriteCard(t.Context(), s.journal, s.card))
			bottest.Must(t, s.thread.WriteCard(t.Context(), s.journal, s.card))
			if card := s.want(t, 1, map[bool]int{true: 2, false: 1}[before])[0]; card.ID != s.journal.Card.ID || s.thread.Resent != before {
				t.Errorf("the card is %d, and noted as %d; resent is %t", card.ID, s.journal.Card.ID, s.thread.Resent)
			}
		})
	}
}

func TestAfterACrashTheCardIsFoundAgain(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.Repo.Comment(s.Writer, s.thread.Number, s.card.Record.Card(gate.View{}))
		bottest.Must(t, s.thread.WriteCard(t.Context(), s.journal, s.card))
		stored, err := s.journal.ID.Published().Get(t.Context(), s.Store) // as it was noted before the write
		bottest.Must(t, err)
		s.journal.Published = stored
		bottest.Must(t, s.thread.WriteCard(t.Context(), s.journal, s.card))
		if own := s.want(t, 2, 2)[1]; s.journal.Card.ID != own.ID {
			t.Errorf("it took %d for its card, and not %d", s.journal.Card.ID, own.ID)
		}
	})
}

func TestACardGoesOutWithoutItsDiffAndIsCompletedLater(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		s.card.Git = patcher{errBroken}
		for range 2 {
			if err := s.thread.WriteCard(t.Context(), s.journal, s.card); !errors.Is(err, errBroken) {
				t.Errorf("got %v", err)
			}
		}
		s.want(t, 1, 1)
		s.card.Git = patcher{}
		bottest.Must(t, s.thread.WriteCard(t.Context(), s.journal, s.card))
		if body := s.want(t, 1, 2)[0].Body; !strings.Contains(body, "+the added line") {
			t.Errorf("the card lacks the diff:\n%s", body)
		}
	})
}

func TestEachCommandIsAnsweredOnce(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		answer := func(accepted bool) gate.Answer {
			id := s.Repo.Comment(s.Maintainer, s.thread.Number, "/approve")
			return gate.Answer{Input: records.CommentInput(id), Via: gate.ViaComment, Comment: id, Accepted: accepted, Text: "why not"}
		}
		deleted, refused, accepted := answer(true), answer(false), answer(true)
		s.Repo.DeleteComment(s.Maintainer, deleted.Comment)
		for _, unsure := range []int{0, 3} { // the second time as after a crash
			s.journal.Outbox = []gate.Answer{deleted, refused, accepted}
			bottest.Must(t, s.thread.SendAnswers(t.Context(), s.journal, unsure, nil, bottest.Log))
			s.thread.React(t.Context(), s.journal, &store.Tx{}, bottest.Log)
		}
		if s.want(t, 3, 1); len(s.journal.Outbox) > 0 || len(s.Repo.ThumbsUp(accepted.Comment)) != 1 || len(s.Repo.ThumbsUp(refused.Comment)) > 0 {
			t.Errorf("the outbox has %v, or the 👍 is misplaced", s.journal.Outbox)
		}
	})
}

func TestAMergeWaitsForALaterEventAndIsRefusedForGood(t *testing.T) {
	inScene(t, func(t *testing.T, s *scene) {
		send := func(refusal string, err error) {
			merge := func(context.Context, string) (string, error) { return refusal, err }
			bottest.Must(t, s.thread.SendAnswers(t.Context(), s.journal, 0, merge, bottest.Log))
		}
		s.journal.Outbox = []gate.Answer{{Input: "review/1", Accepted: true, Merge: "abc"}}
		send("", ErrLater)
		s.want(t, 0, 0)
		send("it is red", nil)
		stored, err := s.journal.ID.Published().Get(t.Context(), s.Store)
		bottest.Must(t, err)
		if reply := s.want(t, 1, 1)[0].Body; !strings.Contains(reply, "it is red") || stored.Outbox[0].Merge != "" {
			t.Errorf("the reply is %q, and a crash before it would have left %+v", reply, stored.Outbox)
		}
	})
}
