package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"humangate/forge"
	"humangate/gate"
)

// postComments writes the card, and then answers the commands. A card that
// can't be written doesn't keep people from their answers.
func (r *run) postComments(ctx context.Context) error {
	r.commenting = true
	if err := errors.Join(r.postCard(ctx), r.postAnswers(ctx)); err != nil {
		return err
	}
	if r.commenting = false; r.posting.Failing.Card == "" {
		return nil
	}
	r.posting.Failing.Card = ""
	return r.postStatus(ctx)
}

func (r *run) postAnswers(ctx context.Context) error {
	for ; len(r.posting.Outbox) > 0; r.owed-- {
		if err := r.keep(ctx); err != nil {
			return err
		}
		err := r.postAnswer(ctx, r.posting.Outbox[0])
		if errors.Is(err, errOvertaken) {
			return nil // whatever overtook it has scheduled the next run
		} else if hopeless(err) {
			// The comment is gone or the conversation locked. The audit trail has the answer.
			r.log.Warn("a command can't be answered", "repository", r.repo.FullName(), "number", r.id.Number, "error", err)
		} else if err != nil {
			return fmt.Errorf("answering a command: %w", err)
		}
		r.posting.Outbox = r.posting.Outbox[1:]
	}
	return nil
}

// hopeless reports whether the forge has refused for a reason that trying again won't change.
func hopeless(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrForbidden) || errors.Is(err, forge.ErrRefused)
}

func (r *run) postAnswer(ctx context.Context, answer gate.Answer) error {
	if answer.Merge != "" {
		why, err := r.merge(ctx, answer.Merge)
		if err != nil {
			return err
		}
		answer = settled(answer, why)
		// From here on only the answer is owed: a refused merge must not be tried again.
		r.posting.Outbox[0] = answer
		if err := r.keep(ctx); err != nil {
			return err
		}
	}
	switch {
	case !answer.Accepted:
		_, err := r.postOnce(ctx, answer.Reply(), r.owed > 0, func(c forge.Comment) bool {
			marker, ok := r.ownReply(c)
			return ok && marker == answer.Marker()
		})
		return err
	case answer.Comment != 0:
		return r.forge.ThumbsUp(ctx, r.repo, answer.Comment)
	}
	return nil
}

// postOnce is comment, and has the pull request looked at again if a request
// that failed may yet land beside the one that worked.
func (r *run) postOnce(ctx context.Context, body string, unsure bool, is func(forge.Comment) bool) (int64, error) {
	id, tries, err := r.tryComment(ctx, r.repo, r.id.Number, body, unsure, is)
	r.interrupted = r.interrupted || tries > 1
	return id, err
}

// comment posts body once, and returns the comment's id. A request that fails
// may have taken effect all the same, so after one, or if the caller is unsure
// of an earlier one, it first looks for a comment that is it.
func (s *site) comment(ctx context.Context, repo forge.Repo, number int, body string, unsure bool, is func(forge.Comment) bool) (int64, error) {
	id, _, err := s.tryComment(ctx, repo, number, body, unsure, is)
	return id, err
}

// tryComment is comment, and also returns how often it sent body.
func (s *site) tryComment(ctx context.Context, repo forge.Repo, number int, body string, unsure bool, is func(forge.Comment) bool) (id int64, tries int, err error) {
	try := func() (int64, error) {
		if unsure || tries > 0 {
			comments, err := s.forge.Comments(ctx, repo, number)
			if err != nil {
				return 0, backoff.Permanent(err) // the adapter has tried that again already
			}
			if i := slices.IndexFunc(comments, is); i >= 0 {
				return comments[i].ID, nil
			}
		}
		tries++
		id, err := s.forge.CreateComment(ctx, repo, number, body)
		if _, limited := errors.AsType[*forge.LimitedError](err); limited || hopeless(err) {
			return 0, backoff.Permanent(err)
		}
		return id, err
	}
	id, err = backoff.Retry(ctx, try, backoff.WithBackOff(backoff.NewConstantBackOff(300*time.Millisecond)), backoff.WithMaxTries(4))
	return id, tries, err
}
