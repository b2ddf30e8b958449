// Package notify tells people that a gate waits for them.
//
// The transaction that stores a decision also schedules one job for each
// channel. A job carries no text: when it is due it reads the pull request's
// record, and sends what that still calls for. So a gate that was decided or
// ended meanwhile needs no cancelling.
package notify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/store"
	"humangate/bot/internal/worker"
	"humangate/gate"
)

const (
	// perChannel is how many messages a channel is sent at once.
	perChannel = 2
	firstRetry = 2 * time.Second
	lastRetry  = 5 * time.Minute
	// inboxPatience is how long a message waits for a delivery that has arrived,
	// and may end the gate, to be applied.
	inboxPatience = 30 * time.Second
)

// Channel is one way to reach people.
type Channel struct {
	Name string // in job ids and metrics, so without a slash
	// Forge, if set, makes this that forge's channel. It takes only gates there
	// that have someone to mention, and no reminder.
	Forge string
	// Send's error is logged, so it holds no secret. The message is sent again
	// later, unless the error is [ErrFinal].
	Send func(context.Context, Message) error
}

// ErrFinal marks a failure after which a message is not sent again.
var ErrFinal = errors.New("it is not tried again")

func (c Channel) takes(id records.PullID, r gate.Record) bool {
	return c.Forge == "" || c.Forge == id.Forge && len(mentions(r)) > 0
}

// Notifier schedules messages and sends them. Without channels it does nothing.
type Notifier struct {
	Store    store.Store
	Log      *slog.Logger
	Metrics  *metrics.Metrics
	Delay    time.Duration // how long a gate must stand
	Channels []Channel
	// Links returns the address of a pull request, and of its gate's page if there
	// is one. Both are empty if this process doesn't serve that forge.
	Links func(at records.Place, gateID string) (pull, page string)
}

// waits reports whether r has a gate that a person can and should answer.
func waits(r gate.Record) bool {
	return r.State == gate.Waiting && !r.Gate.ReadyAt.IsZero() && r.Gate.Terms.Blocked == ""
}

// next returns when the gate's next message is due, or zero if none is owed,
// and from when on a message is the reminder, or zero if there is no timeout.
func (n *Notifier) next(c Channel, g *gate.Gate, told records.Told) (due, reminder time.Time) {
	due = g.ReadyAt.Add(n.Delay)
	if !g.ExpiresAt.IsZero() {
		reminder = g.ExpiresAt.Add(-g.ExpiresAt.Sub(g.ReadyAt) / 4)
	}
	switch {
	case told.Reminded, told.Sent && c.Forge != "":
		return time.Time{}, reminder
	case told.Sent, !reminder.IsZero() && reminder.Before(due):
		return reminder, reminder
	}
	return due, reminder
}

// Schedule adds to tx, which turns the record was into now, the jobs that this calls for.
func (n *Notifier) Schedule(tx *store.Tx, id records.PullID, was, now gate.Record) {
	if !waits(now) || waits(was) && was.Gate.ID == now.Gate.ID && was.Gate.ExpiresAt.Equal(now.Gate.ExpiresAt) {
		return
	}
	for _, c := range n.Channels {
		if c.takes(id, now) {
			due, _ := n.next(c, now.Gate, records.Told{})
			records.Notice{Channel: c.Name, Pull: id}.Schedule(tx, due)
		}
	}
}

// Run sends messages until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	if len(n.Channels) == 0 {
		return
	}
	lane := func(id string) string { return id[:strings.Index(id, "/")+1] }
	// One lane is to spare, for the jobs of channels that only another replica has.
	size := perChannel * (len(n.Channels) + 1)
	worker.Pool{Store: n.Store, Queue: records.NotifyQueue, Size: size, PerLane: perChannel, Log: n.Log, Lane: lane, Work: n.work}.Run(ctx)
}

func (n *Notifier) work(ctx context.Context, job *store.Job) error {
	notice, err := records.ParseNotice(job.ID)
	if err != nil {
		return err
	}
	var tx store.Tx
	again, err := n.look(ctx, job, notice, &tx)
	if err != nil {
		return err
	}
	if !again.IsZero() {
		notice.Schedule(&tx, again)
	}
	return records.Finish(ctx, n.Store, job, &tx)
}

// look sends the message that is due, if one is. It returns when to look again, or zero.
func (n *Notifier) look(ctx context.Context, job *store.Job, notice records.Notice, tx *store.Tx) (again time.Time, err error) {
	// The inbox comes first: a note that has left it is in the record.
	inbox, inboxErr := notice.Pull.Inbox().Range(ctx, n.Store, store.Span{Limit: 1})
	record, recordErr := notice.Pull.Decision().Get(ctx, n.Store)
	repo, repoErr := notice.Pull.Repo().Get(ctx, n.Store)
	told, toldErr := notice.Told().Get(ctx, n.Store)
	published, publishedErr := notice.Pull.Published().Get(ctx, n.Store)
	if err := errors.Join(inboxErr, recordErr, repoErr, toldErr, publishedErr); err != nil {
		return time.Time{}, err
	} else if published.Suspended {
		return time.Time{}, nil // the decision that resumes it schedules this job again
	}
	now, g := time.Now(), record.Gate
	if !waits(record) || repo.Repo.ID == 0 {
		notice.Told().Delete(tx)
		return time.Time{}, nil
	}
	if told.GateID != g.ID {
		told = records.Told{GateID: g.ID}
	}
	i := slices.IndexFunc(n.Channels, func(c Channel) bool { return c.Name == notice.Channel })
	pull, page := n.Links(records.Place{PullID: notice.Pull, Repository: repo.Repo.FullName()}, g.ID)
	if i < 0 || pull == "" {
		return now.Add(time.Minute), nil // it keeps, for a replica or a later start that has the setting
	}
	channel := n.Channels[i]
	due, reminder := n.next(channel, g, told)
	switch {
	case !channel.takes(notice.Pull, record), !g.ExpiresAt.IsZero() && !now.Before(g.ExpiresAt):
		return time.Time{}, nil
	case due.IsZero() || due.After(now):
		return due, nil
	case len(inbox) > 0 && now.Sub(inbox[0].Value.At) < inboxPatience:
		return now.Add(time.Second), nil
	}

	message := Message{Repo: repo.Repo, Link: cmp.Or(page, pull), record: record, Reminder: told.Sent, Unsure: !told.Begun.IsZero()}
	if !message.Unsure {
		told.Begun = now
	}
	// A worker that has lost the job fails here, and so sends nothing.
	var begin store.Tx
	begin.Hold(job.Lock)
	notice.Told().Put(&begin, told)
	if err := n.Store.Commit(ctx, &begin); err != nil {
		return time.Time{}, err
	}
	if !n.send(ctx, channel, message) {
		return time.Now().Add(retry.Backoff(time.Since(told.Begun), firstRetry, lastRetry)), nil
	}
	// A first message that goes out this late stands for the reminder too.
	told = records.Told{GateID: g.ID, Sent: true, Reminded: !reminder.IsZero() && !now.Before(reminder)}
	notice.Told().Put(tx, told)
	due, _ = n.next(channel, g, told)
	return due, nil
}

// send reports whether the message is done with.
func (n *Notifier) send(ctx context.Context, c Channel, m Message) bool {
	err := c.Send(ctx, m)
	n.Metrics.Notified(c.Name, err)
	log := n.Log.With("channel", c.Name, "repository", m.Repo.FullName(), "number", m.Number(), "gate", m.record.Gate.ID)
	switch {
	case err == nil:
		log.Info("notified", "reminder", m.Reminder)
	case errors.Is(err, ErrFinal):
		log.Error("a notification failed", "error", err)
	default:
		log.Warn("a notification failed; trying again", "error", err)
		return false
	}
	return true
}
