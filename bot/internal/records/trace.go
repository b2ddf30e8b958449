package records

import "time"

// Trace is what the forge tells of something that ends a gate: a forged status,
// an edit of the card, or closing. A delivery and a look at the forge can both
// bring it, in either order, and its trace is what they have in common.
type Trace struct {
	Of        string    `json:"of,omitempty"`  // which status or comment
	At        time.Time `json:"at"`            // by the forge's clock, in whole seconds
	Sum       string    `json:"sum,omitempty"` // of the body that an edit left
	Delivered bool      `json:"delivered,omitempty"`
}

// Traces has the latest trace of each kind that a decision has dealt with.
type Traces struct {
	Forgery Trace `json:"forgery,omitzero"`
	Edit    Trace `json:"edit,omitzero"`
	Close   Trace `json:"close,omitzero"`
}

// Admit reports whether next has yet to be dealt with, and brings t up to date.
// A delivery older than t has been, since the gate was ended after it,
// unless t comes from a clock that ran ahead. Within one second a look can't
// tell two apart, but each has its own delivery.
func (t *Trace) Admit(next Trace) bool {
	switch {
	case next.At.IsZero():
		return true
	case next.Delivered && next.Of == t.Of && next.At.Before(t.At) && t.At.Before(time.Now()):
		return false
	case next.Of != t.Of || !next.At.Equal(t.At) || next.Sum != t.Sum:
		*t = next
		return true
	}
	second := t.Delivered && next.Delivered
	t.Delivered = t.Delivered || next.Delivered
	return second
}
