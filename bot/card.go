package bot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// keptSums is how many of its own earlier bodies the bot knows again.
const keptSums = 6

func bodySum(body string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.TrimSpace(strings.ReplaceAll(body, "\r\n", "\n")))))
}

// postCard writes the card if it doesn't show the record yet. A pull request
// that has never had a gate gets none.
func (r *run) postCard(ctx context.Context) error {
	record, card := r.out.Record, &r.posting.Card
	if card.ID == 0 && (card.Creating || record.Gate != nil && !r.swept) {
		comments, err := r.forge.Comments(ctx, r.repo, r.id.Number)
		if err != nil {
			return fmt.Errorf("listing the comments: %w", err)
		}
		r.adoptCard(comments)
	}
	if card.ID == 0 && record.Gate == nil {
		return nil
	}
	view, viewErr := r.view(ctx)
	shows := bodySum(record.Card(view))
	if shows == card.Shows {
		return nil
	}
	// A card without its patch can still be answered, so it goes out now and is completed later.
	viewErr = errors.Join(viewErr, r.addPatches(ctx, &view))
	body := record.Card(view)
	if viewErr == nil || card.Partial != bodySum(body) {
		if err := r.writeCard(ctx, body); err != nil {
			return err
		}
	}
	if viewErr != nil {
		card.Partial = bodySum(body)
		return viewErr
	}
	card.Shows = shows
	return nil
}

// view returns all that the card shows but for what needs blobs.
func (r *run) view(ctx context.Context) (view gate.View, err error) {
	record := r.out.Record
	if view.CanMerge = r.facts.CanMerge; record.Gate == nil {
		return view, nil
	}
	if r.pages != "" {
		view.PageURL = r.link()
	}
	if bases := record.Change.Bases; len(bases) > 0 {
		view.DiffURL = r.forge.CompareURL(r.repo, bases[0], record.Pull.Head)
	}
	if record.State == gate.Waiting {
		view.Writers, err = r.roster(ctx, r.repo, record.Gate.Terms.Teams())
	}
	return view, err
}

func (r *run) addPatches(ctx context.Context, view *gate.View) error {
	record := r.out.Record
	if record.Gate == nil {
		return nil
	}
	patch, err := r.mirror.Patch(ctx, record.Change, gate.MaxCardBytes)
	if err != nil {
		return fmt.Errorf("reading the patch: %w", err)
	}
	view.Patch, view.Oversize, view.Lines = patch.Files, patch.Change.Oversize, map[gate.Path]gate.Lines{}
	for _, f := range patch.Change.Files {
		if f.Lines != nil {
			view.Lines[f.Path] = *f.Lines
		}
	}
	if since := record.SinceChange(); record.State == gate.Waiting && len(since.Files) > 0 {
		// The forge may have dropped the earlier blobs for good. The card then lists the files alone.
		if patch, err := r.mirror.Patch(ctx, since, gate.MaxCardBytes); err == nil {
			view.SincePatch = patch.Files
		}
	}
	return nil
}

func (r *run) writeCard(ctx context.Context, body string) error {
	card, sum := &r.posting.Card, bodySum(body)
	sums := append(slices.DeleteFunc(slices.Clone(card.Sums), func(old string) bool { return old == sum }), sum)
	card.Sums, card.Shows, card.Partial, card.Creating = sums[max(0, len(sums)-keptSums):], "", "", card.ID == 0
	if err := r.keep(ctx); err != nil {
		return err
	}
	if card.ID == 0 {
		id, err := r.postOnce(ctx, body, false, r.cardLike)
		if err != nil {
			return fmt.Errorf("posting the card: %w", err)
		}
		card.ID, card.Creating = id, false
		return nil
	}
	err := r.forge.EditComment(ctx, r.repo, card.ID, body)
	if errors.Is(err, forge.ErrNotFound) {
		// Someone may have deleted it, and the next run must find out.
		var tx store.Tx
		r.id.CheckNextTime(&tx, time.Now())
		err = errors.Join(err, r.store.Commit(ctx, &tx))
	}
	if err != nil {
		return fmt.Errorf("editing the card: %w", err)
	}
	return nil
}
