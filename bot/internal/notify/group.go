package notify

import (
	"fmt"
	"strings"
	"time"

	"humangate/gate"
)

// The list of a group and its reasons share the room that one gate's reasons have.
const (
	maxListed           = 10
	maxListBytes        = 900
	maxGroupReasonBytes = 300
)

func (m Message) isGroup() bool { return len(m.members) > 1 }

func (m Message) groupTitle() string {
	pulls := number(len(m.members)) + " pull requests with the same change"
	if m.Reminder {
		return "Reminder: " + pulls + " still wait for approval"
	}
	return pulls + " wait for approval"
}

// groupText lists the gates, and describes the first: the others' policies may give other reasons.
func (m Message) groupText() string {
	var b strings.Builder
	for i, member := range m.members {
		line := fmt.Sprintf("- %s#%d %s", gate.Visible(member.repo.FullName()), member.Pull.Number, member.link)
		if member.answers {
			line += " (answers a request for changes)"
		}
		if i == maxListed || b.Len()+len(line) > maxListBytes {
			fmt.Fprintf(&b, "- and %s more\n", number(len(m.members)-i))
			break
		}
		b.WriteString(line + "\n")
	}
	b.WriteString("\nIn " + m.pullName() + ":\n" + describe(m.record, maxGroupReasonBytes))
	var first time.Time
	for _, member := range m.members {
		if at := member.expires; !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return b.String() + expiry("the first", first) + "\nOne reading is enough for all: run `humangate review`."
}
