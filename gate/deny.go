package gate

import "slices"

// Asked is who had a say on a pull request's earlier gates, besides the top
// level's approvers. They can still deny it, so that no push takes a no from them.
type Asked struct {
	Rules     []string `json:"rules,omitempty"`     // whose approvers were asked
	Delegates []int64  `json:"delegates,omitempty"` // the ids of those who shared a vote
}

// rememberAsked adds those whom the ending gate asked.
func (d *decision) rememberAsked() {
	rules, delegates := slices.Clone(d.Asked.Rules), slices.Clone(d.Asked.Delegates)
	for _, reason := range d.Reasons {
		if reason.Cause == CauseRule && !slices.Contains(rules, reason.Rule) {
			rules = append(rules, reason.Rule)
		}
	}
	for _, shared := range d.Gate.Delegations {
		if !slices.Contains(delegates, shared.To.ID) {
			delegates = append(delegates, shared.To.ID)
		}
	}
	d.Asked = Asked{rules, delegates}
}

// mayDeny returns why who can't deny, or "". The top level's approvers always
// can, since tightening is safe.
func (d *decision) mayDeny(who Member) string {
	if d.Gate.delegatedTo(who.Person) || slices.Contains(d.Asked.Delegates, who.ID) {
		return d.barred(who, d.termsFor(d.Change, true))
	}
	return d.neverAsked(who)
}

// neverAsked returns why who is an approver neither of this change nor of an earlier gate, or "".
func (d *decision) neverAsked(who Member) string {
	t := d.termsFor(d.Change, true)
	for _, rule := range d.facts.Policy.Rules {
		if slices.Contains(d.Asked.Rules, rule.Name) {
			t.Quorums = append(t.Quorums, Quorum{Approvers: rule.Approvers})
		}
	}
	return d.notAmong(who, t, t.Approvers())
}

// deny holds for the pull request as it is now, whichever gate the sender saw.
func (d *decision) deny(who Member, c Command) string {
	if why := d.mayDeny(who); why != "" {
		return why
	}
	d.decided()
	denial := Denial{By: Person{ID: who.ID, Login: who.Login}, At: d.at, Reason: clip(c.Reason, maxQuote), Number: d.Pull.Number}
	// If a push overtook the denial, it may have been meant for an earlier version.
	keys := []string{DenialKey(d.Pull.Target, d.Change), c.Seen}
	if d.was.Change.Hash != "" {
		keys = append(keys, DenialKey(d.was.Pull.Target, d.was.Change))
	}
	for i, key := range keys {
		if key != "" && slices.Index(keys, key) == i {
			d.out.Denials = append(d.out.Denials, KeyedDenial{key, denial})
		}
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
	t := d.termsFor(d.Change, true)
	why := d.notAmong(who, t, t.Approvers()) // a shared vote doesn't undo a decision
	switch {
	case why == "" && d.State == ChangesRequested && d.input.sentBefore(d.Requests[len(d.Requests)-1].At):
		return "it reached the bot late, and changes have been asked for since. If you still want a fresh gate, post it again"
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

// regateLate answers a call for a fresh gate in place of one that has ended. It
// keeps the pull request gated, but undoes no denial that its sender hasn't seen,
// and ends no question that is open already.
func (d *decision) regateLate(who Member, reason string) string {
	if why := d.neverAsked(who); why != "" {
		if who.ID == d.Pull.Author.ID && d.State != "" {
			return d.regate(who, reason)
		}
		return why
	}
	switch d.State {
	case Denied:
		return "your page was out of date, and the change has been denied since. Read why, then decide again"
	case ChangesRequested:
		return "your page was out of date, and changes have been asked for since. Read the request, then decide again"
	}
	d.tighten(Hold{Kind: HoldGated, By: who.Login, Note: clip(reason, maxQuote)})
	if d.State != Waiting {
		d.end("a fresh gate was asked for")
	}
	d.judge()
	return ""
}
