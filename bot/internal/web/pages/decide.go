package pages

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

const (
	// answerTimeout is how long one request waits for the answer to a command.
	answerTimeout = 5 * time.Second
	answerPoll    = 40 * time.Millisecond
)

// decisionHandler takes the forms of a gate's page.
type decisionHandler struct {
	store store.Store
	keys  *passkeys.Keys
}

func malformed(text string) error {
	return refuse(http.StatusUnprocessableEntity, "Nothing was decided", "%s", text)
}

// readCommand returns what a form asks of the gate that was on its page.
func readCommand(r *request, g *shownGate) (gate.Command, error) {
	c, ticked := gate.Command{Digest: r.field("digest")}, r.Request().PostForm["file"]
	if c.Digest != g.Gate.Digest { // also refuses an empty one, which would mean whatever gate is open
		return c, malformed("The form doesn't name this gate's digest. Open the gate's page again.")
	}
	switch r.field("action") {
	case "approve":
		if c.Verb = gate.Approve; len(ticked) > 0 {
			return c, malformed("Some files are ticked. Approve only those, or take the ticks off to approve everything.")
		}
	case "narrow":
		var err error
		c.Verb = gate.Approve
		c.Paths, err = tickedPaths(inOrder(g.Change), r.field("listing"), ticked)
		return c, err
	case "delegate":
		typed, _ := gate.ParseCommand("/delegate " + strings.TrimSpace(r.field("to")))
		if c.Verb, c.To = gate.Delegate, typed.To; c.To == "" {
			return c, malformed("That is no login. Name one writer of this repository.")
		}
	case "deny":
		c.Verb, c.Reason = gate.Deny, strings.TrimSpace(r.field("reason"))
	case "gate":
		c.Verb = gate.Regate
	default:
		return c, malformed("The form names no decision. Open the gate's page again.")
	}
	return c, nil
}

// challenge gives the page's script what a passkey must sign for its form.
func (h decisionHandler) challenge(r *request, g *shownGate) error {
	c, err := readCommand(r, g)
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

// decide posts a form's command, and sends the browser to wait for the answer.
func (h decisionHandler) decide(r *request, g *shownGate) error {
	c, err := readCommand(r, g)
	if err != nil {
		return err
	}
	ticket := rand.Text()
	in := gate.Input{ID: inputID(r, g, ticket), By: r.visitor.Person, Command: &c, Via: gate.ViaPage}
	if signed := r.field("assertion"); signed != "" {
		if in.Assertion, err = h.keys.Verify(r.ctx, r.visitor.Account, passkeys.Deciding(g.Gate, c), signed); err != nil {
			return h.auditRefusal(r, g, in, err)
		}
	}
	var tx store.Tx
	in.At = time.Now()
	g.place.PostInput(&tx, in)
	if err := h.store.Commit(context.WithoutCancel(r.ctx), &tx); err != nil {
		return err
	}
	if c.Verb == gate.Regate {
		return r.redirect(g.Path() + "?fresh&answer=" + ticket) // the answer leads on to the new gate
	}
	return r.redirect(g.Path() + "?answer=" + ticket)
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

// inputID names the command that a ticket, the random value in ?answer=, stands for. It depends
// on the session and the pull request, so a link can't show someone the answer to another's command.
func inputID(r *request, g *shownGate, ticket string) string {
	return "page-" + r.visitor.Proof(g.place.String()+" "+ticket)
}

// awaitAnswer returns nil if the answer doesn't come soon.
func awaitAnswer(r *request, s store.Store, g *shownGate, ticket string) (*gate.Answer, error) {
	id := inputID(r, g, ticket)
	for giveUp := time.Now().Add(answerTimeout); time.Now().Before(giveUp) && r.ctx.Err() == nil; time.Sleep(answerPoll) {
		// The inbox first: a command leaves it in the transaction that stores its answer.
		notes, err := g.place.Inbox().Range(r.ctx, s, store.Span{})
		if err != nil {
			return nil, err
		}
		answer, err := records.Answer(id).Load(r.ctx, s)
		if err != nil || answer.Found() {
			return &answer.Value, err
		}
		if !slices.ContainsFunc(notes, func(n records.Item[records.Note]) bool { return n.Value.Input != nil && n.Value.Input.ID == id }) {
			return nil, errNoCommand
		}
	}
	return nil, nil
}

// errNoCommand says that a ticket is old, or someone else's.
var errNoCommand = errors.New("no such command")

func answerNotice(a gate.Answer) *notice {
	if a.Accepted {
		return &notice{"good", "Your decision is recorded."}
	}
	// The sentence opens with the command as a comment would spell it.
	if _, why, ok := strings.Cut(a.Text, "` was refused: "); ok {
		return &notice{"bad", "Refused: " + why}
	}
	return &notice{"bad", a.Text}
}
