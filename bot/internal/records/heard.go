package records

import (
	"fmt"
	"time"

	"humangate/forge"
	"humangate/gate"
)

// InputID returns the id of the input that a command makes, wherever it was written.
func InputID(c forge.Comment) string {
	if c.Place == forge.InConversation {
		return CommentInput(c.ID)
	}
	return fmt.Sprintf("%s/%d", c.Place, c.ID)
}

// Heard names the time at which a review or an edit last delivered a command in
// someone's words. It stands in for an id, which a review's delivery on Gitea lacks.
func (p PullID) Heard(author int64, verb gate.Verb) Key[time.Time] {
	return Key[time.Time](fmt.Sprintf("heard/%s/%d/%s", p, author, verb))
}
