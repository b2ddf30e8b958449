package pages

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// answersPage says what has become of one form's commands.
type answersPage struct {
	Accepted, Refused, Pending []outcome

	Key  string // of the pull request whose gate was read
	Done action // as in [gatePage], once every command is accepted
}

// outcome is what has become of the command for one gate.
type outcome struct {
	ID   string         // empty for a gate that the visitor can't read
	Pull *records.Place // nil unless the forge has just said that they can
	Why  string         // why it was refused, or what an accepted one has left to do
	Next string         // the path of the gate that has taken its place, if any

	pull records.PullID
}

// follow adds where the pull request stands now, if the visitor is known to be its reader.
func (o *outcome) follow(r *request, s store.Store, accepted bool) error {
	if o.Pull == nil {
		return nil
	}
	switch now, err := o.pull.Decision().Get(r.ctx, s); {
	case err != nil || now.Gate == nil:
		return err
	case now.Gate.ID != o.ID:
		if o.Next = "/gates/" + now.Gate.ID + "?since=" + o.ID; accepted {
			o.Why = "That gate has ended. The pull request's state is now `" + string(now.State) + "`."
		}
	case accepted && now.State == gate.Waiting:
		o.Why = "It needs other approvals too."
	}
	return nil
}

// answers waits a moment for the answers to the form whose ticket is in ?answer=. ?with= has its other gates.
func (h decisionHandler) answers(r *request) error {
	ticket, ids := r.QueryParam("answer"), lo.Uniq(append([]string{r.Param("id")}, r.QueryParams()["with"]...))
	if len(ids) > maxGroup {
		return errNoGate
	}
	outcomes := make([]outcome, len(ids))
	err := findGates(r, h.store, h.forges, ids, func(i int, g *shownGate, sure bool) error {
		if outcomes[i] = (outcome{ID: g.Gate.ID, pull: g.place.PullID}); sure {
			outcomes[i].Pull = new(g.place)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var page answersPage
	known, giveUp := false, time.Now().Add(answerTimeout)
	for _, o := range outcomes {
		var answer *gate.Answer
		if err = errNoCommand; o.ID != "" {
			answer, err = awaitAnswerUntil(r, h.store, o.pull, ticket, giveUp)
		}
		if err == nil && answer != nil {
			err = o.follow(r, h.store, answer.Accepted)
		}
		switch known = known || err == nil; {
		case errors.Is(err, errNoCommand):
			page.Refused = append(page.Refused, outcome{Why: "There is no such gate, or you can't read its repository."})
		case err != nil:
			return err
		case answer == nil:
			page.Pending = append(page.Pending, o)
		case answer.Accepted:
			page.Accepted = append(page.Accepted, o)
		default:
			o.Why = answer.Text
			page.Refused = append(page.Refused, o)
		}
	}
	if !known {
		return refuse(http.StatusGone, "No answers to show", "This page is old, or from another sign-in. Each gate's history says what was decided.")
	}
	if len(page.Pending) > 0 {
		r.Response().Header().Set("Refresh", "2")
		return r.render(http.StatusAccepted, "answers", "Sent", page)
	}
	kept := keptForms(r)
	if i := slices.IndexFunc(kept, func(f form) bool { return f.Ticket == ticket }); i >= 0 && len(page.Refused) == 0 {
		page.Key, page.Done = outcomes[0].pull.String(), kept[i].Action
		slices.Delete(kept, i, i+1).keep(r)
	}
	return r.render(http.StatusOK, "answers", "Answers", page)
}
