package reconcile

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"
	"testing"
	"time"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/public"
	"humangate/internal/rest"
)

func TestAFailureIsDescribedWithoutWhatChangesOrIsPrivate(t *testing.T) {
	socket := errors.New("read tcp 10.0.0.7:51234->10.0.0.9:443: connection reset by peer")
	for want, err := range map[string]error{
		"the bot's disk is full; tell its operator":                     &fs.PathError{Op: "write", Path: "/data/mirrors/tmp-81734", Err: syscall.ENOSPC},
		"something failed; the bot's log has the cause":                 fmt.Errorf("redis: %w", socket),
		"the forge did not answer":                                      &rest.NoAnswerError{Err: socket},
		"the git server can't be reached":                               fmt.Errorf("%w: %w", public.Cause("the git server can't be reached"), socket),
		"the forge's rate limit is reached":                             &forge.LimitedError{Until: time.Now()},
		"the forge answered 500 Internal Server Error":                  &rest.Error{Status: 500, Message: "request 8F2A:1C3B failed in /srv/git"},
		"git index-pack: something failed; the bot's log has the cause": fmt.Errorf("%w: fatal: /data/tmp_pack_a81Xz", public.Step("git index-pack")),
		"posting the card or a reply: the forge answered 410 Gone":      errors.Join(commentError{cause{&rest.Error{Status: 410}}}, socket),
		"too large: the change has more than 100000 files; split it":    fmt.Errorf("mirror /data/7: %w", fmt.Errorf("%w: the change has more than 100000 files; split it", git.ErrTooLarge)),
		"a branch or commit was not found":                              fmt.Errorf("%w: the git server said: not our ref in /srv/git", forge.ErrNotFound),
	} {
		if got := describe(gatherError{undecided{cause: cause{err}}}); got != want {
			t.Errorf("%v is described as %q, not %q", err, got, want)
		}
	}
}

func TestACardThatIsForbiddenNamesTheLikelyCauses(t *testing.T) {
	status := gate.NewStatus(gate.Error, "Can't comment on this: "+describe(commentError{cause{&rest.Error{Status: 403}}}), "")
	if !strings.HasSuffix(status.Description, "blocked the bot, or the conversation is locked") {
		t.Errorf("the status says %q", status.Description)
	}
}

func TestAnOutageThatKeepsChangingCostsFewStatuses(t *testing.T) {
	began := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	failing, now, changes := records.Failing{Since: began}, began.Add(lasting), 0
	for try := 0; now.Before(began.AddDate(0, 0, 7)); try, now = try+1, now.Add(time.Minute) {
		if shown := causeToShow(failing, &rest.Error{Status: 500 + try%5}, "head", now); shown != failing.Shown {
			failing.Shown = shown
			changes++
		}
	}
	if changes < 2 || changes > 16 {
		t.Errorf("the status changed %d times in a week", changes)
	}

	failing.Shown.At = now
	if got := causeToShow(failing, git.ErrNoMergeBase, "head", now).Text; got != git.ErrNoMergeBase.Error() {
		t.Errorf("the author is told %q", got)
	}
	if got := causeToShow(failing, &rest.NoAnswerError{}, "pushed", now).Text; got != "the forge did not answer" {
		t.Errorf("a new head is told %q", got)
	}
}
