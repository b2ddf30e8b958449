package pages

import (
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// unsentMemory is how long the page of answers can say that a command was not sent.
const unsentMemory = time.Hour

// forOthers returns the commands for the gates that a form names besides read, its own. It trusts the
// form for nothing: each gate's stored hash and digest are compared here. A gate that the visitor can't
// read gets no command. Nor does one get an approval while the forge can't say, or if its change is no
// longer that of read; tx then notes that. A no holds for a pull request as it is now, and is sent.
func (h decisionHandler) forOthers(r *request, tx *store.Tx, f form, read *shownGate) ([]posting, error) {
	switch {
	case len(f.With) == 0:
		return nil, nil
	case f.Action != actionApprove && !f.saysNo():
		return nil, malformed("That decision is for one gate at a time. Open the gate's own page.")
	case len(f.With) >= maxGroup:
		return nil, malformed("One answer covers at most " + number(maxGroup) + " gates. Open the gate's page again.")
	}
	postings, doubts := make([]*posting, len(f.With)), make([]string, len(f.With))
	err := findGates(r, h.store, h.forges, f.otherIDs(), func(i int, g *shownGate, sure bool) error {
		switch same := sameChange(g.Gate, read.Gate); {
		case !same && g.State == gate.Waiting && read.State == gate.Waiting:
			return malformed("The form names a gate whose change is not the one that you read. Open the gate's page again.")
		case !same: // a gate keeps its digest, but not its hash, when it shrinks to a part that was approved
			doubts[i] = "Its change is no longer the same as that of the gate that you read, so your approval was not sent. Open the gate, and decide again."
		case !sure:
			doubts[i] = "The forge didn't say whether you can read its repository, so your approval was not sent. Open the gate, and approve again."
		}
		its := f
		its.Gate, its.Digest = f.With[i].parts()
		c, err := readCommand(its, g)
		if err == nil && c.Verb == gate.Approve {
			// Its files were marked in the repository where they were read.
			c.Read, err = filesRead(r, h.store, &shownGate{Record: g.Record, place: read.place})
		}
		postings[i] = new(newPosting(g, c, r.field("assertion-"+its.Gate)))
		return err
	})
	if err != nil {
		return nil, err
	}
	var sent []posting
	named := map[records.PullID]bool{read.place.PullID: true}
	for i, p := range postings {
		switch {
		case p == nil:
			continue
		case named[p.place.PullID]:
			return nil, malformed("The form names one pull request twice. Open the gate's page again.")
		case doubts[i] != "" && !f.saysNo():
			id := inputID(r, p.place.PullID, f.Ticket)
			records.Answer(id).PutFor(tx, gate.Answer{Input: id, Via: gate.ViaPage, Text: doubts[i]}, unsentMemory)
		default:
			sent = append(sent, *p)
		}
		named[p.place.PullID] = true
	}
	return sent, nil
}

// keepChoice has a browser that runs no script hold which gates of a group are ticked, and what is typed,
// when its form is sent for something else than a decision. One that is still to be sent stays as it is.
func keepChoice(r *request) {
	f := postedForm(r)
	if f.Action = ""; f.Group && !slices.ContainsFunc(keptForms(r), func(old form) bool { return old.Gate == f.Gate && old.unsent() }) {
		f.keep(r)
	}
}
