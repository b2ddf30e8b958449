package gate

// fromPage reports whether what is being handled came from a gate's page.
func (d *decision) fromPage() bool { return d.input != nil && d.input.Via == ViaPage }

// worded picks the words that suit the sender: one who comments has the card and
// commands before them, and one on a page has buttons.
func (d *decision) worded(inComment, onPage string) string {
	if d.fromPage() {
		return onPage
	}
	return inComment
}

// stale says that a command names a gate other than the open one.
func (d *decision) stale() string {
	return d.worded(
		"that digest is not the open gate's. It is mistyped, or out of date since the change has moved on. Read the card again, and use the digest on it",
		"your page was out of date: its digest is not the open gate's. Read what is new, then decide again")
}
