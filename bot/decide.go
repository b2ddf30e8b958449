package bot

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"humangate/bot/internal/records"
	"humangate/gate"
)

// answerMemory is how long a page can come for the answer to its command.
const answerMemory = time.Hour

// decide applies the rules, and stores the outcome in one transaction with the
// notes that it used up.
func (r *run) decide(ctx context.Context) error {
	if err := r.completePeople(ctx); err != nil {
		return err
	}
	slices.SortStableFunc(r.inputs, func(a, b gate.Input) int { return a.At.Compare(b.At) })
	f := &r.facts
	f.Seed, f.Opinion.Unasked = rand.Text(), r.settings.ClassifierURL.IsSet()
	if f.Judged() {
		denial, err := r.id.Denial(gate.DenialKey(f.Pull.Target, f.Change)).Load(ctx, r.store)
		if err != nil {
			return err
		}
		// A denial can't find this change until it is stored, so one that comes first voids the decision.
		f.Denial = denial.Value
		denial.Expect(&r.tx)
	}
	if f.Opinion.Unasked {
		// A trial, to learn whether the verdict hangs on the classifier. It is
		// asked before the budget's lock is taken, since it may be slow.
		if err := r.consultClassifier(ctx); err != nil {
			return err
		}
	}
	return r.withLedger(ctx, func(ledger records.Loaded[[]gate.Reservation]) error {
		f.Ledger = ledger.Value
		out := gate.Decide(r.decision.Value, *f, r.inputs, r.now)
		if !slices.Equal(out.Ledger, f.Ledger) {
			ledger.Expect(&r.tx)
			ledger.Update(&r.tx, out.Ledger)
		}
		for _, number := range out.Revisit {
			r.id.Pull(number).Job().Schedule(&r.tx, r.now)
		}
		return r.save(ctx, out)
	})
}

// withLedger calls use with the author's reservations. Where a budget is in
// play it holds their lock, so that two pull requests can't both take its last files.
func (r *run) withLedger(ctx context.Context, use func(records.Loaded[[]gate.Reservation]) error) error {
	key := r.id.Ledger(r.facts.Pull.Author.ID)
	if r.decision.Value.Budget != nil || slices.ContainsFunc(r.facts.Policy.Agents, func(l gate.Lease) bool { return l.Per > 0 }) {
		lock, err := r.store.Lock(ctx, string(key))
		if err != nil {
			return err
		}
		defer lock.Unlock()
	}
	ledger, err := key.Load(ctx, r.store)
	if err != nil {
		return err
	}
	return use(ledger)
}

func (r *run) place() records.Place {
	return records.Place{PullID: r.id, Repository: r.repo.FullName()}
}

func (r *run) save(ctx context.Context, out gate.Outcome) error {
	tx, posting, now := &r.tx, r.posting, time.Now()
	tx.Hold(r.job.Lock)
	for _, note := range r.notes {
		r.id.Inbox().Remove(tx, note.Key)
	}
	for _, ended := range out.Ended {
		records.Gate{Place: r.place(), Record: ended}.Save(tx)
	}
	if r.decision.Update(tx, out.Record) && out.Record.Gate != nil {
		records.Gate{Place: r.place(), Record: out.Record}.Save(tx)
	}
	// Even with the same record: a run that failed may have changed or removed the entry.
	open := records.Open{Number: r.id.Number, Target: r.facts.Pull.Target, DenialKey: gate.DenialKey(out.Record.Pull.Target, out.Record.Change)}
	r.id.Open().Add(tx, openKey(r.id.Number), open)
	r.place().Record(tx, now, out.Events...)
	r.notifier.Schedule(tx, r.id, r.decision.Value, out.Record)
	for _, denial := range out.Denials {
		r.id.Denial(denial.Key).Put(tx, &denial.Denial)
		r.id.PostNews(tx, records.News{Denied: denial.Key}, now)
	}
	for _, answer := range out.Answers {
		if answer.Via == gate.ViaPage {
			records.Answer(answer.Input).PutFor(tx, answer, answerMemory)
		} else {
			posting.Outbox = append(posting.Outbox, answer)
		}
	}
	if was, pull := r.decision, r.facts.Pull; was.Found() && was.Value.Pull.Target != pull.Target && !pull.Merged {
		posting.Outbox = withoutMerges(posting.Outbox)
	}
	posting.Traces.Close.Admit(records.Trace{At: r.facts.Pull.ClosedAt})
	posting.Stakes = withStakes(posting.Stakes, r.stakes(r.facts.Pull, out.Record.State != ""))
	r.id.Posting().Put(tx, posting)
	if err := r.store.Commit(ctx, tx); err != nil {
		return err
	}
	r.out, r.posting = &out, posting
	r.announce(out.Events)
	return nil
}

// announce tells the log and the metrics what the audit trail has.
func (r *run) announce(events []gate.Event) {
	for _, e := range events {
		r.metrics.Audited(e)
		log := r.log.With("repository", r.repo.FullName(), "number", r.id.Number, "state", e.To)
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
