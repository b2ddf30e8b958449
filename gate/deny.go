package gate

// mayTighten returns why who can't deny or ask for a gate, or "". The top
// level's approvers always can, since tightening is safe.
func (d *decision) mayTighten(who Member) string {
	t := d.termsFor(d.Change, true)
	if d.Gate.delegatedTo(who.Person) {
		return d.barred(who, t)
	}
	return d.notAmong(who, t, t.Approvers())
}

func (d *decision) deny(who Member, reason string) string {
	if why := d.mayTighten(who); why != "" {
		return why
	}
	d.decided()
	denial := Denial{By: Person{ID: who.ID, Login: who.Login}, At: d.at, Reason: clip(reason, maxQuote), Number: d.Pull.Number}
	key := DenialKey(d.Pull.Target, d.Change)
	d.out.Denials = append(d.out.Denials, KeyedDenial{key, denial})
	if before := DenialKey(d.was.Pull.Target, d.was.Change); d.was.Change.Hash != "" && before != key {
		// A push overtook the denial, which may have been meant for either version.
		d.out.Denials = append(d.out.Denials, KeyedDenial{before, denial})
	}
	d.hold(Hold{Kind: HoldDenied, By: who.Login, Note: denial.Reason})
	d.judge() // a clear pull request now has a gate to deny; a closed one has only the hold
	if d.Gate == nil {
		d.note(EventDenied, denial.Reason)
		return ""
	}
	d.move(EventDenied, Denied, denial.Reason)
	// A no is to the whole change, so what bears only on a part that was approved can't end it.
	d.Gate.Denial, d.Gate.Part, d.Gate.Terms = &denial, nil, d.termsFor(d.Change, d.Gate.Terms.top())
	d.setTimer()
	return ""
}

func (d *decision) regate(who Member, reason string) string {
	why := d.mayTighten(who)
	if why == "" && d.Gate.delegatedTo(who.Person) {
		t := d.termsFor(d.Change, true)
		why = d.notAmong(who, t, t.Approvers()) // a shared vote doesn't undo a decision
	}
	switch {
	case why == "":
		d.decided()
	case who.ID != d.Pull.Author.ID:
		return why
	case d.State != Clear && d.State != Expired:
		return "the author can open a gate only when the pull request is clear or expired, and it is " + string(d.State) + ". Ask an approver"
	}
	d.hold(Hold{Kind: HoldGated, By: who.Login, Note: clip(reason, maxQuote)})
	d.end("a fresh gate was asked for")
	d.judge()
	return ""
}
