package comments

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// keptSums is how many of its own earlier bodies the bot knows again.
const keptSums = 6

// Card is what the card must show, and where to get the parts that cost a call.
type Card struct {
	Record  gate.Record
	View    gate.View // without writers and diffs
	Writers func(context.Context) ([]gate.Member, error)
	Git     interface {
		Patch(ctx context.Context, c gate.Change, limit int) (git.Patch, error)
	}
	MayExist bool // the store is new, so the pull request may have a card that it doesn't know of
}

// WriteCard writes the card, unless it shows the record already. A pull request
// that has never had a gate gets none.
func (t *Thread) WriteCard(ctx context.Context, j *records.Journal, c Card) error {
	if j.Card.ID == 0 && (j.Card.Creating || c.Record.Gate != nil && c.MayExist) {
		comments, err := t.List(ctx)
		if err != nil {
			return err
		}
		j.Card = tamper.FindCard(j.Card, comments, t.Bot)
	}
	if j.Card.ID == 0 && c.Record.Gate == nil {
		return nil
	}
	shows, missing := c.Shows(ctx)
	if shows == j.Card.Shows {
		return nil
	}
	// A card without its diff can still be answered, so it goes out now and is completed later.
	missing = errors.Join(missing, c.addDiffs(ctx))
	body := c.Record.Card(c.View)
	if missing == nil || j.Card.Partial != tamper.BodySum(body) {
		if err := t.sendCard(ctx, j, body); err != nil {
			return err
		}
	}
	if missing != nil {
		j.Card.Partial = tamper.BodySum(body)
	} else {
		j.Card.Shows = shows
	}
	return missing
}

// Shows adds the writers to the view, where the card names them, and returns the card's
// [records.Card.Shows]. With an error, that is the sum of a card without them.
func (c *Card) Shows(ctx context.Context) (sum string, err error) {
	if c.Record.State == gate.Waiting {
		c.View.Writers, err = c.Writers(ctx)
	}
	return tamper.BodySum(c.Record.Card(c.View)), err
}

func (c *Card) addDiffs(ctx context.Context) error {
	if c.Record.Gate == nil {
		return nil
	}
	patch, err := c.readPatch(ctx, c.Record.Change)
	if err != nil {
		return fmt.Errorf("reading the patch: %w", err)
	}
	c.View.Patch, c.View.Oversize, c.View.Lines = patch.Files, patch.Change.Oversize, map[gate.Path]gate.Lines{}
	c.View.Reading = passages(patch)
	for _, f := range patch.Change.Files {
		if f.Lines != nil {
			c.View.Lines[f.Path] = *f.Lines
		}
	}
	if since := c.Record.SinceChange(); c.Record.State == gate.Waiting && len(since.Files) > 0 {
		// The forge may have dropped the earlier blobs for good. The card then lists the files alone.
		if patch, err := c.readPatch(ctx, since); err == nil {
			c.View.SinceReading = passages(patch)
		}
	}
	return nil
}

func (t *Thread) sendCard(ctx context.Context, j *records.Journal, body string) error {
	card, sum := &j.Card, tamper.BodySum(body)
	sums := append(slices.DeleteFunc(slices.Clone(card.Sums), func(old string) bool { return old == sum }), sum)
	card.Sums, card.Shows, card.Partial, card.Creating = sums[max(0, len(sums)-keptSums):], "", "", card.ID == 0
	if err := j.Save(ctx, &store.Tx{}); err != nil {
		return err
	}
	if card.Creating {
		id, err := t.PostOnce(ctx, body, false, gate.LooksLikeCard)
		if err != nil {
			return fmt.Errorf("posting the card: %w", err)
		}
		card.ID, card.Creating = id, false
		return nil
	}
	err := t.Forge.EditComment(ctx, t.Repo, card.ID, body)
	if errors.Is(err, forge.ErrNotFound) {
		// Someone may have deleted it, and the next look must find out.
		var tx store.Tx
		j.ID.InspectNextTime(&tx, time.Now())
		err = errors.Join(err, j.Store.Commit(ctx, &tx))
	}
	if err != nil {
		return fmt.Errorf("editing the card: %w", err)
	}
	return nil
}
