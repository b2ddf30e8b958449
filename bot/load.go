package bot

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// stored is what the store had on a pull request when its run began.
type stored struct {
	swept     bool
	policy    records.Loaded[records.Policy]
	lastValid gate.Policy
	decision  records.Loaded[gate.Record]
	owed      int // how much of the outbox is from an earlier run, and so may have been sent
	groups    []records.Group
	notes     []records.Item[records.Note]

	interrupted bool // a comment may still be on its way
}

// load reads the store. The inbox is read before the forge is asked anything,
// so that every note in it is older than the facts.
func (r *run) load(ctx context.Context) error {
	var known records.Repo
	var sweep records.Sweep
	var errs [7]error
	known, errs[0] = r.id.Repo().Get(ctx, r.store)
	sweep, errs[1] = r.id.Sweep().Get(ctx, r.store)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	r.policy, r.lastValid, errs[2] = r.lastPolicy(ctx, r.id.RepoID)
	r.decision, errs[3] = r.id.Decision().Load(ctx, r.store)
	r.posting, errs[4] = r.id.Posting().Get(ctx, r.store)
	r.groups, errs[5] = r.id.Groups().Get(ctx, r.store)
	r.notes, errs[6] = r.id.Inbox().Range(ctx, r.store, store.Span{})
	r.repo, r.swept, r.owed = known.Repo, sweep.Done, len(r.posting.Outbox)
	card := r.posting.Card
	r.interrupted = r.owed > 0 || card.Creating || card.ID != 0 && card.Shows == ""
	for _, note := range r.notes {
		if hint := note.Value.Hint; hint != nil {
			r.posting.Announced = records.Announcement{Pull: *hint, At: note.Value.At}
		}
		if in := note.Value.Input; in != nil && r.admit(*in, note.Value.Trace) {
			r.inputs = append(r.inputs, *in)
		}
	}
	return errors.Join(errs[:]...)
}

func (s stored) anyNote(is func(records.Note) bool) bool {
	return slices.ContainsFunc(s.notes, func(note records.Item[records.Note]) bool { return is(note.Value) })
}

// arrived returns when the oldest delivery in the inbox came, or zero.
func (s stored) arrived() time.Time {
	for _, note := range s.notes {
		if note.Value.Hint != nil || note.Value.Input != nil {
			return note.Value.At
		}
	}
	return time.Time{}
}

// guess returns the pull request as it is best known without asking the forge.
func (r *run) guess() gate.Pull {
	if !r.decision.Found() || r.anyNote(func(n records.Note) bool { return n.Hint != nil }) {
		return r.posting.Announced.Pull
	}
	return r.decision.Value.Pull
}

func openKey(number int) string { return strconv.Itoa(number) }
