package gate

import "slices"

// dropLapsed takes from a waiting gate the votes and delegations of people who
// have lost the right, so that it shows only what counts. It does nothing unless
// the facts have the rights of all its witnesses.
func (d *decision) dropLapsed() {
	witnesses := d.Witnesses()
	unknown := func(who Person) bool {
		return !slices.ContainsFunc(d.facts.Members, func(m Member) bool { return m.ID == who.ID })
	}
	if len(witnesses) == 0 || slices.ContainsFunc(witnesses, unknown) {
		return
	}
	g := d.Gate
	void := func(what string, by Person, lapsed bool) bool {
		if lapsed {
			d.note(EventVoided, "the "+what+" of "+Code(by.Login)+" rested on a right that is gone")
		}
		return lapsed
	}
	g.Delegations = slices.DeleteFunc(g.Delegations, func(shared Delegation) bool {
		lapsed := d.notAmong(d.member(shared.From), g.Terms, g.Terms.Approvers()) != ""
		if lapsed && !slices.Contains(d.Asked.Delegates, shared.To.ID) { // whoever was asked can still say no
			d.Asked.Delegates = append(slices.Clone(d.Asked.Delegates), shared.To.ID)
		}
		return void("delegation", shared.From, lapsed)
	})
	g.Votes = slices.DeleteFunc(g.Votes, func(v Vote) bool { return void("vote", v.By, !d.MayApprove(d.member(v.By))) })
	if g.Progress != nil {
		g.Progress, _ = d.tally(g.Terms.Quorums, g.Votes)
	}
}
