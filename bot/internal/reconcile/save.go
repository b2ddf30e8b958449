package reconcile

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/comments"
	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/gate"
)

// answerMemory is how long a page can come for the answer to its command.
const answerMemory = time.Hour

// decision is an outcome that has been stored, with what it was made from.
type decision struct {
	snap    *snapshot
	facts   *facts
	outcome gate.Outcome
	journal *records.Journal
}

// verdict returns what the decision has to say on the pull request's statuses. shown
// is what an inspection saw on the head, if that is still current.
func (d *decision) verdict(links Links, shown *gate.Status) *status.Verdict {
	record := d.outcome.Record
	v := newVerdict(d.snap, d.facts, record, links.Decide(d.facts.repo, d.snap.id.Number, lo.FromPtr(record.Gate).ID))
	if why := d.journal.Failing.Card; why != "" && record.State != "" && !record.State.Green() {
		v.State, v.Status = "", gate.NewStatus(gate.Error, cantComment+why, v.Link) // until the card is out, so that the status doesn't flicker
	}
	v.Shown = shown
	return v
}

// saver is the step that stores a decision.
type saver struct {
	store    store.Store
	statuses status.Publisher
	links    Links
	notify   func(tx *store.Tx, id records.PullID, was, now gate.Record)
	metrics  *metrics.Metrics
	log      *slog.Logger
}

// save stores, in one transaction, the outcome, the notes that it has used up,
// and what the forge is now owed.
func (s *saver) save(ctx context.Context, snap *snapshot, f *facts, out gate.Outcome) (_ *decision, err error) {
	defer retry.CatchPanic(&err)
	defer f.unlockBudget()
	id, tx, now := snap.id, &f.learned, time.Now()
	place := records.Place{PullID: id, Repository: f.repo.FullName()}
	for _, note := range snap.inbox {
		id.Inbox().Remove(tx, note.Key)
	}
	was := snap.decision.Value
	if snap.published.Suspended { // its gate must be listed and announced again
		was, out.Events = gate.Record{}, append(resumed(snap), out.Events...)
	}
	next := records.Revision{Place: place, Title: f.title, Record: out.Record, Ended: out.Ended, Relist: snap.published.Suspended || snap.published.Title != f.title}
	if err := snap.decision.Save(ctx, s.store, tx, next); err != nil {
		return nil, err
	}
	listOpen(tx, id, f.Pull, out.Record, soleBasis(snap, f, out.Record)) // even with the same record: a look that failed may have changed the entry
	place.Record(tx, now, out.Events...)
	s.notify(tx, id, was, out.Record)
	if !slices.Equal(out.Ledger, f.Ledger) {
		f.ledger.Expect(tx)
		f.ledger.Update(tx, out.Ledger)
	}
	for _, number := range out.Revisit {
		id.Pull(number).Job().Schedule(tx, snap.now)
	}
	for _, denial := range out.Denials {
		records.Denial(id.RepoID, denial.Key).Put(tx, &denial.Denial)
		id.PostRepoNote(tx, records.RepoNote{Denied: denial.Key}, now)
	}
	for _, answer := range out.Answers {
		if answer.Via == gate.ViaPage {
			records.Answer(answer.Input).PutFor(tx, answer, answerMemory)
		}
	}
	journal := &records.Journal{Published: owed(snap, f, out), ID: id, Job: snap.job, Store: s.store}
	d := &decision{snap: snap, facts: f, outcome: out, journal: journal}
	f.noted = s.statuses.Note(ctx, snap.job, d.verdict(s.links, f.findings.Shown), tx)
	if err := journal.Save(ctx, tx); err != nil {
		return nil, err
	}
	s.announce(place, out.Events)
	return d, nil
}

// owed returns the record of what the forge shows, with what the outcome owes it.
func owed(snap *snapshot, f *facts, out gate.Outcome) records.Published {
	p := snap.published
	p.Suspended, p.Title = false, f.title
	p.Card, p.Traces, p.Outbox = f.findings.Card, f.findings.Traces, slices.Clone(p.Outbox)
	tamper.Admit(&p.Traces.Close, records.Trace{At: f.Pull.ClosedAt}, snap.now) // so that its late delivery ends no later gate
	for _, answer := range out.Answers {
		if answer.Via != gate.ViaPage {
			p.Outbox = append(p.Outbox, answer)
		}
	}
	if was := snap.decision; was.Found() && was.Value.Pull.Target != f.Pull.Target && !f.Pull.Merged {
		// Once the new target is stored, no later look can tell that a /merge was meant for another.
		p.Outbox = comments.RefuseMerges(p.Outbox, pullChanged)
	}
	p.Statuses = newVerdict(snap, f, out.Record, "").AddStatuses(p.Statuses)
	return p
}

// newVerdict returns what a record has to say on the pull request's statuses.
func newVerdict(snap *snapshot, f *facts, record gate.Record, link string) *status.Verdict {
	v := &status.Verdict{Repo: records.Repo{Forge: f.Forge, Repo: f.repo}, Number: snap.id.Number, Pull: f.Pull,
		State: record.State, Link: link, Groups: snap.groups, Policy: f.Policy}
	if record.State != "" {
		v.Status = record.Status(link)
	}
	if record.State.Green() {
		v.Unfit = f.unfit(record)
	}
	return v
}

// listOpen lets a push to the pull request's target, or a denial of its change, find it.
func listOpen(tx *store.Tx, id records.PullID, pull gate.Pull, record gate.Record, basis records.Basis) {
	open := records.Open{Number: id.Number, Target: pull.Target, DenialKey: gate.DenialKey(record.Pull.Target, record.Change), Basis: basis}
	open.Save(tx, id.RepoID)
}

// soleBasis returns the verdict's basis, unless a push to a branch can matter in some other way: to a
// merge that waits, to how the change lands in a merge queue, or as the cure of a failure.
func soleBasis(snap *snapshot, f *facts, record gate.Record) records.Basis {
	if record.Merge != nil || len(f.lacks) > 0 || !snap.published.Failing.Since.IsZero() {
		return records.Basis{}
	}
	return f.basis
}

func unlistOpen(tx *store.Tx, id records.PullID) { id.Open().Remove(tx, strconv.Itoa(id.Number)) }

// announce tells the log and the metrics what the audit trail has.
func (s *saver) announce(place records.Place, events []gate.Event) {
	for _, e := range events {
		s.metrics.Audited(e)
		log := s.log.With("repository", place.Repository, "number", place.Number, "state", e.To)
		if e.GateID != "" {
			log = log.With("gate", e.GateID)
		}
		if e.Actor != nil {
			log = log.With("by", e.Actor.Login)
		}
		if e.Type == gate.EventTampered {
			log.Warn(string(e.Type), "what", e.Why)
		} else {
			log.Info(string(e.Type))
		}
	}
}
