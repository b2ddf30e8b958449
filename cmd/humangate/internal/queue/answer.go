package queue

import (
	"context"
	"fmt"

	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
	"humangate/gate"
)

// approve approves e under its own digest, unless it is no longer what was read.
func approve(ctx context.Context, e *entry) outcome {
	// The bot would refuse an old digest too, but not a push that changed only files outside the hash.
	now, err := e.live(ctx)
	switch read := e.seen; {
	case err != nil:
		return failure(err)
	case now.Pull.Head != read.Pull.Head || now.Marker.Digest != read.Marker.Digest:
		return outcome{kind: failed, detail: "it changed while you were reading, so it was not approved; run this again to see it as it is now"}
	case e.passkey:
		return outcome{kind: needsPasskey, detail: "approve it at " + e.page()}
	}
	user, err := e.Send(ctx, review.ApproveCommand(now.Marker.Digest), now, review.AnswerTime)
	if err != nil {
		return failure(err)
	}
	after, err := e.Verdict(ctx, pull.Brief, func(v pull.Verdict) bool { return pull.Settled(v) && v.Credits(user) != "" || v.Pull.Closed })
	switch {
	case err != nil:
		return outcome{kind: approved, detail: fmt.Sprint("the bot took it, but its verdict can't be read: ", err)}
	case after.Marker.State == gate.Waiting:
		return outcome{kind: voted, detail: "it needs more approvals"}
	case after.Twin != 0:
		return outcome{kind: approved, detail: fmt.Sprintf("it stays red as long as #%d, which shares its commit, does", after.Twin)}
	}
	return outcome{kind: approved}
}

// refuse sends a denial or a request for changes. Either holds though the gate has changed.
func refuse(ctx context.Context, e *entry, command string, success kind) outcome {
	now, err := e.Verdict(ctx, 0, pull.Settled)
	if err != nil {
		return failure(err)
	}
	pushed := now.Pull.Head != e.seen.Pull.Head
	if pushed && success == changesRequested {
		command = review.ChangesOn(e.seen.Marker.Digest, command)
	}
	if _, err = e.Send(ctx, command, now, review.AnswerTime); err != nil {
		return failure(err)
	}
	if pushed {
		return outcome{kind: success, detail: "a push came while you were reading, and your answer stands on that too; if the push settles it, comment /gate at " + e.URL()}
	}
	return outcome{kind: success}
}
