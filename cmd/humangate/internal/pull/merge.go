package pull

import (
	"context"
	"fmt"
	"time"

	"humangate/cmd/humangate/internal/interrupt"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/rest"
)

// BotMerges reports whether the bot merges on the pull request's forge.
func (r *Request) BotMerges() bool {
	_, merges := r.client.adapter.(forge.Merger)
	return merges
}

// MayWrite reports whether the user has write access to the repository.
func (r *Request) MayWrite(ctx context.Context) (bool, error) {
	type access struct {
		Permissions struct{ Push bool }
	}
	repo, _, err := rest.Get[access](ctx, r.client.api, "/repos/"+r.repo.FullName())
	if err != nil {
		return false, r.client.advise(fmt.Errorf("reading your access to %s: %w", r.repo.FullName(), err))
	}
	return repo.Permissions.Push, nil
}

// MergeAnswer is what became of a /merge.
type MergeAnswer struct {
	Verdict Verdict // as it was last read; its state is Merged once it is
	Refusal string  // the bot's reply, if it has made one
}

// SendMerge posts /merge, and waits until the pull request is merged or bot has
// replied. With whenGreen its 👍 ends the wait too.
func (r *Request) SendMerge(ctx context.Context, whenGreen bool, bot gate.Person, patience time.Duration) (answer MergeAnswer, err error) {
	command := "/merge"
	if whenGreen {
		command += " when green"
	}
	if err := interrupt.Sending(ctx, "the command may have been posted, and then the bot may merge: see "+r.URL()); err != nil {
		return answer, err
	}
	posted, err := r.client.CreateComment(ctx, r.repo, r.number, command)
	if err != nil {
		return answer, r.client.advise(err)
	}
	answered := false
	err = poll(ctx, time.Now().Add(patience), time.Second, func() (done bool, err error) {
		// The 👍 comes last of the bot's writes, so what is read after it is no older.
		if whenGreen {
			if done, err = r.client.thumbsUp(ctx, r.repo, posted, bot); err != nil {
				return false, err
			}
		}
		if answer, err = r.readMerge(ctx, posted, bot); err != nil {
			return false, err
		}
		answered = done || answer.Refusal != "" || answer.Verdict.State == Merged
		return answered, nil
	})
	switch {
	case err != nil:
		return answer, fmt.Errorf("the command was posted, but the bot's answer can't be read: %w", err)
	case !answered:
		return answer, fmt.Errorf("the command was posted, but the bot has not answered in %s, and may still merge; see %s", patience, r.URL())
	}
	return answer, nil
}

func (r *Request) readMerge(ctx context.Context, posted int64, bot gate.Person) (answer MergeAnswer, err error) {
	var comments []forge.Comment
	answer.Verdict, comments, err = r.read(ctx)
	for _, c := range comments {
		if text, marker, ok := gate.ReadReply(c.Body); ok && marker.To == posted && c.Author.ID == bot.ID {
			answer.Refusal = text
		}
	}
	return answer, err
}
