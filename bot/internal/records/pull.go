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

// Decision names the pull request's record. Only its job writes it.
func (p PullID) Decision() Key[gate.Record] { return Key[gate.Record]("decision/" + p.String()) }

// Posting names what the forge has been told of the pull request. Only its job writes it.
func (p PullID) Posting() Key[Posting] { return Key[Posting]("posting/" + p.String()) }

// Posting is what the forge shows of a pull request, and what it is still
// owed. Each effect is noted here before it is sent, so that a job that dies
// neither loses nor doubles one.
type Posting struct {
	Stakes    []Stake       `json:"stakes,omitempty"` // every status on which the pull request may have a claim
	Card      Card          `json:"card,omitzero"`
	Outbox    []gate.Answer `json:"outbox,omitempty"`
	Announced Announcement  `json:"announced,omitzero"`
	Failing   Failing       `json:"failing,omitzero"`
	Traces    Traces        `json:"traces,omitzero"` // stored only with the decision that deals with them
}

// Spot is where a status goes.
type Spot struct {
	Commit  string `json:"commit"`
	Context string `json:"context"`
}

// Stake is a spot on which a pull request has a say.
type Stake struct {
	Spot
	Head string `json:"head"` // the pull request's head when the stake was taken; Commit, unless that is a group's
}

// Card is what is known of the card.
type Card struct {
	ID       int64    `json:"id,omitempty"`
	Shows    string   `json:"shows,omitempty"`    // a sum of what it shows; empty if it must be written
	Partial  string   `json:"partial,omitempty"`  // the sum of its body, while that lacks something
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
}

// Commit is one status, and the pull requests that share it. It is written
// under the lock of the same name.
type Commit struct {
	Claims     []Claim     `json:"claims,omitempty"` // the oldest first
	Posted     gate.Status `json:"posted,omitzero"`
	Unsure     bool        `json:"unsure,omitempty"`       // the forge may show something else
	MayBeGreen bool        `json:"may_be_green,omitempty"` // and that may be a success
	Count      int         `json:"count,omitempty"`        // of the statuses that the bot has posted
}

// Doubt notes that the forge may show anything.
func (c *Commit) Doubt() { c.Unsure, c.MayBeGreen = true, true }

// Claim is a pull request's verdict on a commit.
type Claim struct {
	gate.Claim
	Group []int `json:"group,omitempty"` // on a merge queue's commit: all who must have a claim
}

// Commit names the record of a status.
func (r RepoID) Commit(spot Spot) Key[Commit] {
	return Key[Commit]("commit/" + r.String() + "/" + spot.Commit + "/" + spot.Context)
}

// Answer names the answer to a command that came [gate.ViaPage].
func Answer(input string) Key[gate.Answer] { return Key[gate.Answer]("answer/" + input) }
