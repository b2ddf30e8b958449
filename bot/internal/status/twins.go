package status

import (
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// redTwin returns another pull request whose claim keeps the status red for the one with that number, or 0.
func redTwin(claims []records.Claim, number int) int {
	for i, c := range claims {
		if c.Number != number && (i == 0 || !c.Guest) && c.Status.Signal != gate.Success {
			return c.Number
		}
	}
	return 0
}

// wakeTwins has each green twin looked at whose card names the wrong [redTwin], now that the claims have changed.
func wakeTwins(tx *store.Tx, repo records.RepoID, was, now []records.Claim) {
	for _, c := range now {
		if c.State.Green() && redTwin(was, c.Number) != redTwin(now, c.Number) {
			repo.Pull(c.Number).Job().Schedule(tx, time.Now())
		}
	}
}
