package gate

import (
	"cmp"
	"time"
)

// deliveryTime is how long a delivery may take and still be on time. It covers the forge's whole seconds too.
const deliveryTime = 3 * time.Second

// sent returns when a command was written, as far as that is known.
func (in Input) sent() time.Time {
	if !in.Written.IsZero() && in.At.Sub(in.Written) > deliveryTime {
		return in.Written
	}
	return in.At
}

// sentBefore reports whether a command is older than t. The sweep has its time only in whole seconds.
func (in Input) sentBefore(t time.Time) bool {
	if in.Via == ViaSweep {
		t = t.Truncate(time.Second)
	}
	return in.sent().Before(t)
}

// crossed reports whether a command may have been meant for an earlier version than the live one.
func (d *decision) crossed(in Input) bool {
	return in.sentBefore(d.ContentAt) || d.overtakenAt(in.Head) || d.was.Change.Hash != "" && d.was.content() != d.content()
}

// overtakenAt reports whether a push has followed head, if that is known.
func (d *decision) overtakenAt(head string) bool { return head != "" && head != d.Pull.Head }

// Period is a stretch of time.
type Period struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// gated returns [Record.Gated] with the live gate's time so far added.
func (d *decision) gated() Period {
	if d.Gate == nil {
		return d.Gated
	}
	period := Period{cmp.Or(d.Gated.From, d.Gate.OpenedAt), d.now}
	if d.State == Expired {
		period.Until = d.Gate.ExpiresAt
	}
	return period
}

// metGate reports whether a review may have been submitted on a gate, be that over by now.
// What ended the gate may have been delivered first, though it came second.
func (d *decision) metGate(in Input) bool {
	gated := d.gated()
	switch {
	case d.facts.Forgotten:
		return true
	case gated.From.IsZero(), in.Via == ViaSweep && in.sentBefore(gated.From):
		return false
	}
	return d.Gate != nil && d.State != Expired || !in.sent().After(gated.Until.Add(deliveryTime)) || d.overtakenAt(in.Head)
}
