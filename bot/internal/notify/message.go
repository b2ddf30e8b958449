package notify

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/samber/lo"

	"humangate/forge"
	"humangate/gate"
)

const (
	// maxReasonBytes keeps a message within the 2,000 characters that Discord takes.
	maxReasonBytes = 1200
	// maxMentions is as many as GitHub notifies for one comment.
	maxMentions = 50
)

// Message says that a gate waits. Its texts leave out the digest and the
// author's words, so that nobody can approve blind, or be phished, through one.
type Message struct {
	Repo     forge.Repo
	Link     string
	Reminder bool
	Unsure   bool // an earlier try may have arrived

	record gate.Record
}

// Number returns the pull request's number.
func (m Message) Number() int { return m.record.Pull.Number }

func (m Message) title() string {
	pull := fmt.Sprintf("%s#%d", gate.Visible(m.Repo.FullName()), m.Number())
	if m.Reminder {
		return "Reminder: " + pull + " still waits for approval"
	}
	return pull + " waits for approval"
}

// text is what stands between the title and the link.
func (m Message) text() string {
	var b strings.Builder
	for i, reason := range m.record.Reasons {
		line := "- " + gate.Visible(nameless(reason)) + "\n"
		if b.Len()+len(line) > maxReasonBytes {
			fmt.Fprintf(&b, "- and %d more\n", len(m.record.Reasons)-i)
			break
		}
		b.WriteString(line)
	}
	// Not Change.Arithmetic, which names a folder that the author may have made up.
	n, number := m.record.Change.Counts(), func(n int) string { return humanize.Comma(int64(n)) }
	fmt.Fprintf(&b, "\n%s changed: %s counted", number(n.Changed), number(n.Counted))
	if n.Scratch > 0 {
		fmt.Fprintf(&b, ", %s scratch", number(n.Scratch))
	}
	if n.Generated > 0 {
		fmt.Fprintf(&b, ", %s generated", number(n.Generated))
	}
	b.WriteString(".")
	if weighing := m.record.Change.Weighing(); weighing != "" {
		b.WriteString(" " + weighing + ".")
	}
	if at := m.record.Gate.ExpiresAt; !at.IsZero() {
		b.WriteString("\nUnanswered, it expires at " + at.UTC().Format("2006-01-02 15:04") + " UTC.")
	}
	return b.String()
}

var quotedName = regexp.MustCompile("`.*`")

// nameless leaves out who set a hold. An author can set one, and a login can
// spell a host name or a call to act.
func nameless(r gate.Reason) string {
	if r.Cause != gate.CauseHold {
		return r.Text
	}
	return quotedName.ReplaceAllString(r.Text, "someone")
}

// mentions returns the logins and teams whose approval the gate still lacks.
func mentions(r gate.Record) []string {
	g := r.Gate
	needless := func(approver string) bool {
		return strings.HasPrefix(approver, "role:") || slices.Contains(r.Agents, approver) ||
			g.Terms.SelfApproval == "" && strings.EqualFold(approver, r.Pull.Author.Login) ||
			slices.ContainsFunc(g.Votes, func(v gate.Vote) bool { return strings.EqualFold(approver, v.By.Login) })
	}
	var names []string
	for i, q := range g.Terms.Quorums {
		if lo.NthOrEmpty(g.Progress, i) < q.Approvals {
			names = lo.Union(names, slices.DeleteFunc(slices.Clone(q.Approvers), needless))
		}
	}
	return names[:min(len(names), maxMentions)]
}

// Comment returns the message as a comment on the pull request, where the card says the rest.
func (m Message) Comment() string {
	return fmt.Sprintf("@%s: this pull request [waits for your decision](%s). The card has the reasons and the change.\n\n%s",
		strings.Join(mentions(m.record), ", @"), m.Link, m.marker())
}

// IsComment reports whether body is a [Message.Comment] about the same gate.
func (m Message) IsComment(body string) bool {
	return strings.HasSuffix(strings.TrimSpace(body), m.marker())
}

func (m Message) marker() string {
	return fmt.Sprintf(`<!-- humangate:mention {"gate_id":%q} -->`, m.record.Gate.ID)
}
