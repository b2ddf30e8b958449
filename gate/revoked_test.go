package gate_test

import (
	"testing"

	"humangate/gate"
)

// revoke revokes the passkey with which who signs at this moment.
func (p *pr) revoke(who gate.Member) *pr {
	p.facts.Revoked = append(p.facts.Revoked, gate.Signature{By: who.ID, At: p.now})
	return p
}

func askingForPasskeys(t *testing.T) *pr {
	t.Helper()
	r := story(t)
	r.policy.Passkey = true
	return r.mass()
}

func TestARevokedPasskeyCanOnlyDeny(t *testing.T) {
	askingForPasskeys(t).revoke(maintainer).sign(maintainer, "/approve DIGEST").refused("revoked").
		sign(maintainer, "/delegate @writer").refused("revoked").sign(maintainer, "/deny").is(gate.Denied)
}

func TestADelegateOfARevokedPasskeyCanOnlyDeny(t *testing.T) {
	askingForPasskeys(t).sign(maintainer, "/delegate @writer").revoke(maintainer).look().
		sign(writer, "/approve DIGEST").refused("not an approver").say(writer, "/deny").is(gate.Denied)
}

func TestACompleteApprovalOutlivesItsPasskey(t *testing.T) {
	askingForPasskeys(t).sign(maintainer, "/approve DIGEST").revoke(maintainer).look().is(gate.Approved)
}
