package gate

import "time"

// MaxRequestBytes is how much of a request's text is kept.
const MaxRequestBytes = 8_000

// Request is an approver's call for changes.
type Request struct {
	By     Person    `json:"by"`
	At     time.Time `json:"at"`
	Text   string    `json:"text,omitempty"` // its lines end in "\n" alone; empty for a review that has no body
	GateID string    `json:"gate_id"`        // the gate on which it was made
	Head   string    `json:"head"`
}
