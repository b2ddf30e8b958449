package pages

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/intake"
	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// decisionHandler takes the forms of a gate's page.
type decisionHandler struct {
	store  store.Store
	keys   *passkeys.Keys
	forges map[string]Forge
}

func malformed(text string) error {
	return refuse(http.StatusUnprocessableEntity, "Nothing was decided", "%s", text)
}

// readCommand returns what a form asks of the gate that was on its page.
func readCommand(f form, g *shownGate) (gate.Command, error) {
	c := gate.Command{Digest: f.Digest}
	if c.Digest != g.Gate.Digest { // also refuses an empty one, which would mean whatever gate is open
		return c, malformed("The form doesn't name this gate's digest. Open the gate's page again.")
	}
	switch f.Action {
	case actionApprove:
		if c.Verb = gate.Approve; len(f.Ticks) > 0 {
			return c, malformed("Some files are ticked. Approve only those, or take the ticks off to approve everything.")
		}
	case actionNarrow:
		var err error
		c.Verb = gate.Approve
		c.Paths, err = tickedPaths(tickable(g.Change), f.Listing, f.Ticks)
		return c, err
	case actionDelegate:
		typed, _ := gate.ParseCommand("/delegate " + strings.TrimSpace(f.To))
		if c.Verb, c.To = gate.Delegate, typed.To; c.To == "" {
			return c, malformed("That is no login. Name one writer of this repository.")
		}
	case actionDeny:
		c.Verb, c.Reason, c.Seen = gate.Deny, strings.TrimSpace(f.Reason), gate.DenialKey(g.Pull.Target, g.Change)
	case actionRegate:
		c.Verb = gate.Regate
	default:
		return c, malformed("The form names no decision. Open the gate's page again.")
	}
	return c, nil
}

// challenge gives the page's script what a passkey must sign for its form.
func (h decisionHandler) challenge(r *request, g *shownGate) error {
	c, err := readCommand(postedForm(r), g)
	if err != nil {
		return err
	}
	if g.Ended() {
		return r.NoContent(http.StatusNoContent) // the form will be refused, so nobody need sign it
	}
	options, err := h.keys.Challenge(r.ctx, r.visitor.Account, passkeys.Deciding(g.Gate, c))
	if err != nil {
		return err
	}
	return r.JSON(http.StatusOK, options)
}

func (h decisionHandler) decide(r *request) error { return h.send(r, postedForm(r)) }

// resend sends a form that tightens, and that the browser has kept since it could not be taken.
// Only the bot's own pages can have made it keep one, so a link to here decides nothing new.
func (h decisionHandler) resend(r *request) error {
	f, held := lo.Find(keptForms(r), func(f form) bool { return f.Gate == r.Param("id") && f.unsent() })
	if !held {
		return refuse(http.StatusGone, "Nothing to send", "This browser no longer holds that decision, or has sent it. Go back, and see whether it is recorded.")
	}
	err := h.send(r, f)
	_, final := errors.AsType[*problem](err)
	r.resend = !final
	return err
}

// send posts a form's command, and has the browser wait for the answer.
func (h decisionHandler) send(r *request, f form) error {
	g, err := findGate(r, h.store, h.forges)
	// A denial is stored even while the forge is down: the rules check its sender's rights later.
	if err != nil && (g == nil || f.Action != actionDeny) {
		return err
	}
	c, err := readCommand(f, g)
	if err != nil {
		return err
	}
	f.Ticket = rand.Text()
	in := gate.Input{ID: inputID(r, g, f.Ticket), By: r.visitor.Person, Command: &c, Via: gate.ViaPage}
	if signed := r.field("assertion"); signed != "" {
		if in.Assertion, err = h.keys.Verify(r.ctx, r.visitor.Account, passkeys.Deciding(g.Gate, c), signed); err != nil {
			return h.auditRefusal(r, g, in, err)
		}
	}
	var tx store.Tx
	in.At = time.Now()
	g.place.PostInput(&tx, in)
	ctx := context.WithoutCancel(r.ctx)
	if err := intake.PutFirst(ctx, h.store, &tx, g.place.PullID, c); err != nil {
		return err
	}
	if err := h.store.Commit(ctx, &tx); err != nil {
		return err
	}
	f.keep(r)
	return r.redirect(answerPath(g, f))
}

// auditRefusal records a signature that was turned away before the rules saw its command.
func (h decisionHandler) auditRefusal(r *request, g *shownGate, in gate.Input, cause error) error {
	refusal, ok := errors.AsType[passkeys.Refusal](cause)
	if !ok {
		return cause
	}
	e := gate.Event{At: time.Now(), Type: gate.EventRefused, From: g.State, To: g.State, GateID: g.Gate.ID, Hash: g.Gate.Hash,
		Head: g.Pull.Head, Target: g.Pull.Target, Why: string(refusal), Actor: &in.By, Command: in.Command.Verb, Via: in.Via}
	var tx store.Tx
	g.place.Record(&tx, e.At, e)
	if err := h.store.Commit(context.WithoutCancel(r.ctx), &tx); err != nil {
		return err
	}
	return cause
}
