package records

import (
	"fmt"
	"time"

	"humangate/gate"
)

// PullID says which pull request.
type PullID struct {
	RepoID
	Number int `json:"number"`
}

// Pull returns the id of one of the repository's pull requests.
func (r RepoID) Pull(number int) PullID { return PullID{r, number} }

func (p PullID) String() string { return fmt.Sprintf("%s/%d", p.RepoID, p.Number) }

// Published names what the forge has been told of the pull request. Only its job writes it.
func (p PullID) Published() Key[Published] { return Key[Published]("posting/" + p.String()) }

// Published is what the forge shows of a pull request, and what it is still
// owed. Each effect is noted here before it is sent, so that a job that dies
// neither loses nor doubles one.
type Published struct {
	Statuses  []ClaimedStatus `json:"stakes,omitempty"` // all on which the pull request may have a claim
	Card      Card            `json:"card,omitzero"`
	Outbox    []gate.Answer   `json:"outbox,omitempty"` // answers to commands that are not yet sent
	Announced Announcement    `json:"announced,omitzero"`
	Failing   Failing         `json:"failing,omitzero"`
	Traces    Traces          `json:"traces,omitzero"` // stored only with the decision that deals with them
	Merging   Merging         `json:"merging,omitzero"`
	Wishing   Wishing         `json:"wishing,omitzero"`
	Reacting  time.Time       `json:"reacting,omitzero"` // since when a 👍 in the outbox has been failing
	// Suspended is set from when its repository is archived or out of reach until
	// the next decision. Meanwhile its [Gate] is stored as ended, and nobody is notified.
	Suspended bool `json:"suspended,omitempty"`
	// Title is the pull request's as of the last decision, and so the one in its gate's [Summary].
	Title string `json:"title,omitempty"`
}

// Merging is a /merge in the outbox that has to wait.
type Merging struct {
	Since      time.Time `json:"since"`
	Tip        string    `json:"tip,omitempty"`        // the target's, when the forge last declined
	DeclinedAt time.Time `json:"declined_at,omitzero"` // when it first did so at that tip
}

// Card is what is known of the card.
type Card struct {
	ID       int64    `json:"id,omitempty"`
	Shows    string   `json:"shows,omitempty"`    // a sum of its text without the diff; empty if it must be written
	Partial  string   `json:"partial,omitempty"`  // the sum of its body, while that lacks the diff or the writers
	Sums     []string `json:"sums,omitempty"`     // of the last few bodies that the bot sent, the newest last
	Creating bool     `json:"creating,omitempty"` // a write was begun, so there may be a card without an ID here
	Gone     int64    `json:"gone,omitempty"`     // a card whose deletion has been dealt with
}

// Announcement is the pull request as its latest delivery had it. The forge's
// API can lag behind its deliveries.
type Announcement struct {
	Pull gate.Pull `json:"pull"`
	At   time.Time `json:"at"`
}

// Failing is a failure that has not cleared.
type Failing struct {
	Since time.Time `json:"since"`
	// Card is the cause, once it is shown in the status, of a failure to write
	// the card or a reply for a verdict that stands.
	Card string `json:"card,omitempty"`
	// LimitedUntil is when the next try is, if the last one met a rate limit.
	LimitedUntil time.Time `json:"limited_until,omitzero"`
	// Shown is the cause in the status of a pull request that can't be judged.
	Shown ShownCause `json:"shown,omitzero"`
}

// ShownCause is the cause of a failure, as a commit's status has had it since At.
type ShownCause struct {
	Text string    `json:"text"`
	Head string    `json:"head,omitempty"`
	At   time.Time `json:"at"`
}

// Trace identifies something that ends a gate: a forged status, an edit of the
// card, or closing. Its delivery and an inspection can both report it, in either
// order, and their equal traces show that it happened only once.
type Trace struct {
	Of        string    `json:"of,omitempty"`        // which status or comment
	At        time.Time `json:"at"`                  // by the forge's clock, in whole seconds
	Sum       string    `json:"sum,omitempty"`       // of the body that an edit left
	Delivered bool      `json:"delivered,omitempty"` // its delivery has come
}

// Traces has the latest trace of each kind that a decision has dealt with.
type Traces struct {
	Forgery Trace `json:"forgery,omitzero"`
	Edit    Trace `json:"edit,omitzero"`
	Close   Trace `json:"close,omitzero"`
	Restore Trace `json:"restore,omitzero"` // from [Restore.Trace]
}

// Answer names the answer to a command that came [gate.ViaPage].
func Answer(input string) Key[gate.Answer] { return Key[gate.Answer]("answer/" + input) }
