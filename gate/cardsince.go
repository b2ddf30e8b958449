package gate

// earlier names the version that the card compares with.
func (c card) earlier() string {
	which := short(c.Before.Head)
	if target := c.Before.Target; target != "" && target != c.Pull.Target {
		which += ", for another branch: " + codePath(Path(target))
	}
	if c.Before.Approved {
		return "the version last approved (" + which + ")"
	}
	return "the version last shown (" + which + ")"
}

// since lets a second review cover only what the first one didn't.
func (c card) since() string {
	if c.Before == nil || c.State != Waiting {
		return ""
	}
	differences := c.Since()
	switch {
	case len(differences) == 0 && c.Before.Approved:
		return "**The content is the same as in " + c.earlier() + ".**"
	case len(differences) == 0:
		return ""
	}
	lines := make([]string, len(differences))
	for i, d := range differences {
		lines[i] = fileLine(d.File, d.How)
	}
	return paragraphs("**"+plural(len(lines), "file")+agree(len(lines), " differs", " differ")+" from "+c.earlier()+":**",
		few(lines, listedFew), "**The whole change:**")
}
