package gate

// merge takes a /merge, or returns why not. If the merge is to be tried now, it says so in answer.
func (d *decision) merge(in Input, who Member, answer *Answer) string {
	d.followMergeWish() // what has come before this command is judged for the wish that stood then
	switch {
	case !d.facts.CanMerge && in.Command.WhenGreen:
		return "the bot merges only on Gitea. Here, turn on the pull request's auto-merge, which waits for the gate as for any required check"
	case !d.facts.CanMerge:
		return "the bot merges only on Gitea. Here, use the merge button once the check is green"
	case who.Role < RoleWrite:
		return "you don't have write access to this repository"
	case in.Command.WhenGreen:
		return d.wishMerge(in, who)
	case d.Merge == nil && d.unwishable() == "" && !d.State.Green():
		return "the gate is not green: it is waiting. To have it merged once it is approved, comment `/merge when green`"
	case !d.State.Green():
		return d.notGreen()
	}
	d.note(EventMerging, "")
	answer.Merge = d.Pull.Head
	return ""
}

func (d *decision) notGreen() string {
	if d.State == ChangesRequested {
		return "the gate is not green: an approver has asked for changes. The card says which"
	}
	return "the gate is not green: it is " + string(d.State) + ". The card says what is needed"
}
