package gate

// MergeWish is a `/merge when green` that waits.
type MergeWish struct {
	By Person `json:"by"`
}

// merge takes a /merge, or returns why not. If the merge is to be tried now, it says so in answer.
func (d *decision) merge(_ Input, who Member, answer *Answer) string {
	switch {
	case !d.facts.CanMerge:
		return "the bot merges only on Gitea. Here, use the merge button once the check is green"
	case who.Role < RoleWrite:
		return "you don't have write access to this repository"
	case !d.State.Green():
		return "the gate is not green: it is " + string(d.State) + ". The card says what is needed"
	}
	d.note(EventMerging, "")
	answer.Merge = d.Pull.Head
	return ""
}

// followMergeWish runs once all inputs are applied.
func (d *decision) followMergeWish() {}

// mergeWish is the card's paragraph on a merge that waits, or "".
func (c card) mergeWish() string { return "" }
