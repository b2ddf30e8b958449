package bot

import (
	"context"
	"strconv"
	"time"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

const (
	forgedStatus = "posted a status under the bot's name"
	editedCard   = "edited the card"
)

func forgeryTrace(spot records.Spot, created time.Time) records.Trace {
	return records.Trace{Of: spot.Commit + "/" + spot.Context, At: created}
}

func editTrace(c forge.Comment) records.Trace {
	return records.Trace{Of: strconv.FormatInt(c.ID, 10), At: c.Updated, Sum: bodySum(c.Body)}
}

// forgeryNote tells a pull request of a status that was forged on its commit.
func forgeryNote(by gate.Person, trace records.Trace) records.Note {
	now := time.Now()
	return records.Note{At: now, Input: &gate.Input{At: now, By: by, Tamper: forgedStatus}, Trace: trace}
}

func (r *run) tampered(by gate.Person, what string) {
	r.inputs = append(r.inputs, gate.Input{At: r.now, By: by, Tamper: what})
}

// admit reports whether an input from the inbox has yet to be dealt with. If
// not, it would end the gate that came after it, and any approval of that.
func (r *run) admit(in gate.Input, trace records.Trace) bool {
	latest := &r.posting.Traces
	switch {
	case in.Closed:
		return latest.Close.Admit(trace)
	case in.Tamper == forgedStatus && !latest.Forgery.Admit(trace), in.Tamper == editedCard && !latest.Edit.Admit(trace):
		r.logLate(in.By, in.Tamper)
		return false
	}
	return true
}

// logLate names who did it, which a look at the card can't tell.
func (r *run) logLate(by gate.Person, what string) {
	r.log.Warn("word has come of tampering that has been dealt with",
		"repository", r.repo.FullName(), "number", r.id.Number, "by", by.Login, "what", what)
}

// foundForgery takes in a forged status that a look has found, and tells the
// twins: once it is put right, they can't find it for themselves.
func (r *run) foundForgery(ctx context.Context, spot records.Spot, status forge.Status) error {
	trace := forgeryTrace(spot, status.Created)
	if !r.posting.Traces.Forgery.Admit(trace) {
		return nil
	}
	r.tampered(status.By, forgedStatus)
	commit, err := r.id.Commit(spot).Get(ctx, r.store)
	for _, claim := range commit.Claims {
		if claim.Number != r.id.Number {
			r.id.Pull(claim.Number).Post(&r.tx, forgeryNote(status.By, trace))
		}
	}
	return err
}

// takeTouches turns edits and deletions of the card into inputs. It reports
// whether there were any, and whether any had yet to be dealt with.
func (r *run) takeTouches() (touched, admitted bool) {
	card, self := r.posting.Card, r.selfID.Load()
	for _, note := range r.notes {
		t := note.Value.Touch
		if t == nil || t.By.ID == self {
			continue
		}
		in := gate.Input{At: note.Value.At, By: t.By}
		switch {
		case t.Comment == card.Gone:
			r.logLate(t.By, "edited or deleted an earlier card")
			continue
		case t.Comment == card.ID && t.Deleted:
			in.Tamper = "deleted the card"
		case t.Comment == card.ID:
			in.Tamper = editedCard
		case t.Author == self && t.CardLike && !t.Deleted:
			in.Tamper = "made a comment of the bot's look like the card"
		default:
			continue
		}
		if touched = true; r.admit(in, note.Value.Trace) {
			r.inputs, admitted = append(r.inputs, in), true
		}
	}
	return touched, admitted
}
