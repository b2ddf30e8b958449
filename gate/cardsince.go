package gate

import (
	"slices"
	"strings"
)

// requestBytes bounds the text of all requests on a card. It leaves room for one of full length.
const requestBytes = 2 * MaxRequestBytes

// requests shows the calls for changes. Where they don't all fit, the newest get the room.
func (c card) requests() string {
	if c.State != Waiting && c.State != ChangesRequested {
		return ""
	}
	parts, room := make([]string, len(c.Requests)), requestBytes
	for i, r := range slices.Backward(c.Requests) {
		parts[i] = "**" + Code(r.By.Login) + " asked for changes** at " + short(r.Head)
		if r.Text == "" {
			parts[i] += ", in a review with no text"
			continue
		}
		text := breakTicks(MarkOrder(VisibleLines(r.Text)))
		if len(text) > room {
			text = strings.TrimSpace(strings.ToValidUTF8(text[:room], "") + "\n[The audit trail has the rest.]")
		}
		room = max(0, room-len(text))
		fence := strings.Repeat("`", max(3, longestTicks(text)+1))
		parts[i] += ":\n\n" + fence + "text\n" + text + "\n" + fence
	}
	return paragraphs(parts...)
}

// earlier names the version that the card compares with.
func (c card) earlier() string {
	which := short(c.Before.Head)
	if target := c.Before.Target; target != "" && target != c.Pull.Target {
		which += ", for another branch: " + codePath(Path(target))
	}
	if c.Before.Requested {
		return "the version on which changes were asked for (" + which + ")"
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
	case len(differences) == 0 && c.Before.Requested:
		return "**Scratch and generated files aside, the content is the same as in " + c.earlier() + ".**"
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
