package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"humangate/gate"
)

func TestACardSaysWhomItsGateWaitsFor(t *testing.T) {
	r := story(t).withRule().withBudget(4)
	r.policy.Approvals, r.policy.Rules[0].Approvals, r.policy.SelfApproval = 2, 1, gate.SelfWithPasskey
	p := r.open(author, append(pages("docs", 12), edit("net/rules", "new"))...)
	for _, step := range []func(){
		func() {},
		func() { p.approve(security) },
		func() { p.say(admin, "/delegate @writer") },
		func() { p.approve(writer) },
	} {
		step()
		read, complete := gate.ReadWaiting(p.Record.Card(gate.View{}), p.Record.Pull)
		if !complete || !read.Gate.OpenedAt.Equal(p.Record.Gate.OpenedAt) {
			t.Fatalf("the card reads as %+v (%t)", read.Gate, complete)
		}
		for _, m := range r.members {
			if read.NeedsVoteOf(m, r.members) != p.Record.NeedsVoteOf(m, r.members) || read.NeedsPasskey(m.Person) != p.Record.NeedsPasskey(m.Person) {
				t.Errorf("card and record differ on %s, with the votes %v", m.Login, p.Record.Gate.Votes)
			}
		}
	}
}

func TestACardMayNotSayWhomItsGateWaitsFor(t *testing.T) {
	r := story(t)
	for i := range 1000 {
		r.policy.Approvers = append(r.policy.Approvers, fmt.Sprint("approver-", i))
	}
	crowded := r.mass().Record.Card(gate.View{})
	if line, _, _ := strings.Cut(crowded, "\n"); len(line) > 500 {
		t.Errorf("the marker has %d bytes", len(line))
	}
	for _, card := range []string{crowded, `<!-- humangate:card {"state":"waiting","digest":"0123456789ab"} -->`} {
		if read, complete := gate.ReadWaiting(card, gate.Pull{}); complete || read.State != gate.Waiting || read.Gate.Digest == "" {
			t.Errorf("%.200s reads as %+v (%t)", card, read, complete)
		}
	}
}
