package bot

import (
	"context"
	"slices"
	"strings"

	"humangate/bot/internal/classifier"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// consultClassifier fills in the classifier's opinion, if the verdict hangs on
// it. An answer is kept by hash, and a lock makes twins share one question.
func (r *run) consultClassifier(ctx context.Context) (err error) {
	f := &r.facts
	if f.Ledger, err = r.id.Ledger(f.Pull.Author.ID).Get(ctx, r.store); err != nil {
		return err
	}
	if !gate.Decide(r.decision.Value, *f, r.inputs, r.now).NeedsOpinion {
		return nil
	}
	key := r.id.Opinion(f.Change.Hash)
	lock, err := r.store.Lock(ctx, string(key))
	if err != nil {
		return err
	}
	defer lock.Unlock()
	known, err := key.Load(ctx, r.store)
	if f.Opinion = known.Value; err != nil || known.Found() {
		return err
	}
	question, err := r.question(ctx)
	if err != nil {
		return err
	}
	if f.Opinion, err = classifier.Ask(ctx, r.settings.ClassifierURL.Reveal(), question); err != nil {
		r.log.Warn("the classifier gave no answer", "repository", r.repo.FullName(), "number", r.id.Number, "cause", err)
		f.Opinion = gate.Opinion{Failure: err.Error()}
		return ctx.Err()
	}
	// All changes with nothing hashed share a hash, and one must not hold the rest.
	// This one's hold keeps the answer.
	if f.Opinion.Escalate && !slices.ContainsFunc(f.Change.Files, func(file gate.File) bool { return file.Hashed }) {
		return nil
	}
	var tx store.Tx
	key.Put(&tx, f.Opinion)
	return r.store.Commit(ctx, &tx)
}

func (r *run) question(ctx context.Context) (classifier.Question, error) {
	change := r.facts.Change
	q := classifier.Question{Repository: r.repo.FullName(), Number: r.id.Number, Hash: change.Hash, Files: []gate.Path{}}
	patch, err := r.mirror.Patch(ctx, change, classifier.MaxPatch)
	if err != nil {
		return q, err
	}
	var text strings.Builder
	for _, file := range change.Files {
		q.Files = append(q.Files, file.Path)
		if part, ok := patch.Files[file.Path]; ok {
			text.WriteString(part)
		} else {
			q.Omitted = append(q.Omitted, file.Path)
		}
	}
	q.Patch = text.String()
	return q, nil
}
