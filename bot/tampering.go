package bot

import (
	"context"
	"fmt"
	"time"

	"humangate/bot/internal/records"
	"humangate/gate"
)

const forgedStatus = "posted a status under the bot's name"

// foundMemory is how long a delivery may come after an inspection has found
// the same tampering, and still count as one with it.
const foundMemory = time.Hour

// forgeryName names a forged status by what both a delivery and the API tell
// of it. Gitea gives a status another id in each.
func forgeryName(spot records.Spot, by gate.Person, created time.Time) string {
	return fmt.Sprintf("status/%s/%d/%d/%s", spot.Commit, by.ID, created.Unix(), spot.Context)
}

// editName names an edit of the card by the sum of the body that it left.
func editName(comment int64, sum string) string { return fmt.Sprintf("edit/%d/%s", comment, sum) }

func (r *run) tampered(by gate.Person, what string) {
	r.inputs = append(r.inputs, gate.Input{At: r.now, By: by, Tamper: what})
}

func (r *run) foundMark(name string) records.Key[records.Seen] {
	return r.id.Seen(fmt.Sprintf("found/%d/%s", r.id.Number, name))
}

// found notes, with the decision, tampering that an inspection has seen before
// its delivery came. A mark excuses only a delivery: whatever the forge still
// shows to an inspection counts.
func (r *run) found(name string) { r.foundMark(name).PutFor(&r.tx, records.Seen{}, foundMemory) }

// withoutFound drops the inputs that tell of tampering which was found before.
// Each would end the gate that replaced the tampered one, and any approval of it.
func (r *run) withoutFound(ctx context.Context, inputs []gate.Input) (fresh []gate.Input, err error) {
	for _, in := range inputs {
		if in.Tamper != "" && in.ID != "" {
			key := r.foundMark(in.ID)
			if mark, err := key.Load(ctx, r.store); err != nil {
				return nil, err
			} else if mark.Found() {
				key.Delete(&r.tx)
				r.logLate(in.By, in.Tamper)
				continue
			}
		}
		fresh = append(fresh, in)
	}
	return fresh, nil
}

// logLate names who did it, which an inspection of the card can't tell.
func (r *run) logLate(by gate.Person, what string) {
	r.log.Warn("a delivery tells of tampering that has been dealt with",
		"repository", r.repo.FullName(), "number", r.id.Number, "by", by.Login, "what", what)
}

// touches returns the delivered edits and deletions of the card, as inputs.
func (r *run) touches() (inputs []gate.Input) {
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
			in.Tamper, in.ID = "edited the card", editName(t.Comment, t.Sum)
		case t.Author == self && t.CardLike && !t.Deleted:
			in.Tamper = "made a comment of the bot's look like the card"
		default:
			continue
		}
		inputs = append(inputs, in)
	}
	return inputs
}
