package gate

import (
	"slices"
	"time"
)

// Signature names a command that a passkey signed, and the vote or delegation that it became.
type Signature struct {
	By int64     // the signer's id
	At time.Time // when the command arrived
}

func (f Facts) revoked(by Person, at time.Time) bool {
	return slices.ContainsFunc(f.Revoked, func(s Signature) bool { return s.By == by.ID && s.At.Equal(at) })
}

// dropRevoked takes from a waiting gate the votes and delegations whose passkey
// has been revoked. A quorum that was complete before then stands.
func (d *decision) dropRevoked() {
	if d.State != Waiting || len(d.facts.Revoked) == 0 {
		return
	}
	g := d.Gate
	void := func(what string, by Person, at time.Time) bool {
		revoked := d.facts.revoked(by, at)
		if revoked {
			d.note(EventVoided, "the "+what+" of "+Code(by.Login)+" was signed by a passkey that has been revoked")
		}
		return revoked
	}
	g.Votes = slices.DeleteFunc(g.Votes, func(v Vote) bool { return void("vote", v.By, v.At) })
	g.Delegations = slices.DeleteFunc(g.Delegations, func(shared Delegation) bool {
		revoked := void("delegation", shared.From, shared.At)
		if revoked && !slices.Contains(d.Asked.Delegates, shared.To.ID) { // whoever was asked can still say no
			d.Asked.Delegates = append(slices.Clone(d.Asked.Delegates), shared.To.ID)
		}
		return revoked
	})
	g.Progress, _ = d.tally(g.Terms.Quorums, g.Votes)
}
