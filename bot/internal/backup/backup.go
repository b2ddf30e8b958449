// Package backup copies a store into a file that fits either kind of store, and loads
// such a file into an empty one. Both stream, so neither holds a store in memory.
//
// No bot works on a store that is only partly loaded, and nothing is loaded under a
// bot. What a restore means for each pull request is settled at its next look, by
// package reconcile.
package backup

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
)

// leftOut is how the keys start of the records that a backup doesn't have. The first three
// let someone in, and must not come back once they have been used or revoked.
var leftOut = []string{"session/", "invite/", "challenge/", "health", string(serving), string(records.Format)}

var queues = []string{records.WorkQueue, records.NotifyQueue}

// Take writes a backup of s, which was asked for about a forge. If it fails after w has
// had its first bytes, what w has ends with the cause, as far as w still takes it.
func Take(ctx context.Context, s store.Store, forge string, w io.Writer) error {
	file := newWriter(w, Header{TakenAt: time.Now().UTC(), Forge: forge})
	return file.end(s.Snapshot(ctx, queues, func(item store.Item) error {
		if item.Kind == store.KindRecord && slices.ContainsFunc(leftOut, func(start string) bool { return strings.HasPrefix(item.Key, start) }) {
			return nil
		}
		return file.add(item)
	}))
}
