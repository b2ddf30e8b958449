package reconcile

import (
	"context"
	"slices"
	"strings"

	"humangate/bot/internal/classifier"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
)

// consultClassifier adds the classifier's opinion, if a trial shows that the verdict
// hangs on it. An answer is kept by hash, and a lock makes twins share one question.
func (g *gatherer) consultClassifier(ctx context.Context, snap *snapshot, f *facts) (err error) {
	if f.Opinion.Unasked = g.classifier.IsSet(); !f.Opinion.Unasked {
		return nil
	}
	if f.Ledger, err = records.Ledger(snap.id.RepoID, f.Pull.Author.ID).Get(ctx, f.kept); err != nil {
		return err
	}
	if trial, err := decide(snap, f); err != nil || !trial.NeedsOpinion {
		return err
	}
	key := records.Opinion(snap.id.RepoID, f.Change.Hash)
	lock, err := g.store.Lock(ctx, string(key))
	if err != nil {
		return err
	}
	defer lock.Unlock()
	known, err := key.Load(ctx, lock.Prefetched(g.store))
	if f.Opinion = known.Value; err != nil || known.Found() {
		return err
	}
	question, err := classifierQuestion(ctx, f)
	if err != nil {
		return err
	}
	if f.Opinion, err = classifier.Ask(ctx, g.classifier.Reveal(), question); err != nil {
		g.log.Warn("the classifier gave no answer", "repository", f.repo.FullName(), "number", snap.id.Number, "cause", err)
		f.Opinion = gate.Opinion{Failure: err.Error()}
		return ctx.Err()
	}
	// All changes with nothing hashed share a hash, so an escalation kept under it
	// would hold them all. This pull request's own hold remembers it instead.
	if f.Opinion.Escalate && !slices.ContainsFunc(f.Change.Files, func(file gate.File) bool { return file.Hashed }) {
		return nil
	}
	var tx store.Tx
	key.Put(&tx, f.Opinion)
	return g.store.Commit(ctx, &tx)
}

func classifierQuestion(ctx context.Context, f *facts) (classifier.Question, error) {
	q := classifier.Question{Repository: f.repo.FullName(), Number: f.Pull.Number, Hash: f.Change.Hash, Files: []gate.Path{}}
	patch, err := f.mirror.Patch(ctx, f.Change, classifier.MaxPatch)
	if err != nil {
		return q, err
	}
	var text strings.Builder
	for _, file := range f.Change.Files {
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
