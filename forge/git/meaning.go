package git

import (
	"cmp"
	"context"
	"errors"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/rule"
)

// maxLookups is how many tags are looked up at a time.
const maxLookups = 16

// judgeMeaning applies the policy's routine, light and guards. It runs git only for
// what the store doesn't remember, and then fetches all that the rules may read at once.
func (r *Repo) judgeMeaning(ctx context.Context, q Query, c gate.Change, moved map[gate.Path]rule.Version) (gate.Change, error) {
	question := meaning.Question{Policy: q.Policy, Change: c, Moved: moved}
	s := &source{ctx: ctx, repo: r, blobs: &catFile{store: r.store}}
	defer s.closeBlobs() // also after a panic
	// Neither may wait with one of the store's slots in hand, or a few changes at once would hold them all.
	s.listTarget = func(match func(gate.Path) bool) ([]rule.Version, error) {
		s.closeBlobs()
		return r.surveyed(ctx, q.Target, match)
	}
	s.confirm = func(pins []rule.Pin) []string {
		s.closeBlobs()
		return confirmPins(ctx, q.Tag, pins)
	}
	s.fetch = func() ([]load, error) {
		loads, _, err := r.fetchLoads(ctx, loadsOf(question.Needs(s)))
		return loads, err
	}
	c = question.Judge(s, r.known.meanings)
	s.closeBlobs()
	return c, cmp.Or(s.err, ctx.Err())
}

// source is a [meaning.Repository] for one change. To the rules every failure is
// a doubt. One that may pass, such as a fetch that breaks off, is also kept in
// err, and then the judgement is not used.
type source struct {
	ctx   context.Context
	repo  *Repo
	blobs *catFile
	err   error

	fetch      func() ([]load, error) // brings what the rules may read
	listTarget func(match func(gate.Path) bool) ([]rule.Version, error)
	confirm    func([]rule.Pin) []string

	readable map[string]bool // the blobs that are here and within the limits; nil before the fetch
	merges   merges
}

func loadsOf(groups [][]string) []load {
	loads := make([]load, len(groups))
	for i, ids := range groups {
		loads[i] = load{file: i, blobs: ids}
	}
	return loads
}

// failed reports whether there is an error, and keeps one that is not a limit.
func (s *source) failed(err error) bool {
	if s.err == nil && !errors.Is(err, ErrTooLarge) {
		s.err = err
	}
	return err != nil
}

func (s *source) closeBlobs() { s.failed(s.blobs.close()) }

// canRead fetches, the first time, and reports whether a blob may be read.
func (s *source) canRead(id string) bool {
	if s.readable == nil {
		s.readable = map[string]bool{}
		if loads, err := s.fetch(); !s.failed(err) {
			chosen := choose(loads, maxBlobBytes)
			for _, l := range loads {
				for _, id := range l.blobs {
					s.readable[id] = s.readable[id] || chosen[l.file]
				}
			}
		}
	}
	return s.readable[id] && s.err == nil
}

// Blob is that of [rule.Store].
func (s *source) Blob(id string, most int64) ([]byte, error) {
	if s.merges.made(id) {
		return s.merges.blob(s, id, most)
	}
	if !s.canRead(id) {
		return nil, rule.ErrMissing
	}
	content, err := s.blobs.read(s.ctx, id, most)
	switch {
	case err != nil:
		s.failed(cmp.Or(s.blobs.close(), err)) // output that breaks off is better explained by why git ended
		return nil, rule.ErrMissing
	case content == nil:
		return nil, rule.ErrTooLarge
	}
	return content, nil
}

// TargetFiles is that of [rule.Store].
func (s *source) TargetFiles(match func(gate.Path) bool) ([]rule.Version, error) {
	found, err := s.listTarget(match)
	if s.failed(err) {
		return nil, rule.ErrMissing
	}
	return found, nil
}

// Merge is that of [meaning.Repository].
func (s *source) Merge(all []meaning.Sides) []string { return s.merges.ids(s, all) }

// Confirm is that of [meaning.Repository].
func (s *source) Confirm(pins []rule.Pin) []string { return s.confirm(pins) }

// surveyed returns the plain files of a commit that match, which must be among those that guards survey.
func (r *Repo) surveyed(ctx context.Context, commit string, match func(gate.Path) bool) ([]rule.Version, error) {
	files, err := r.find(ctx, commit, search{name: "surveyed", match: meaning.Surveyed, most: maxRows, tooMany: errRowLimit})
	return lo.FilterMap(files, func(e entry, _ int) (rule.Version, bool) {
		return rule.Version{Path: e.path, Mode: e.mode, ID: e.id}, match(e.path)
	}), err
}

func confirmPins(ctx context.Context, lookUp func(ctx context.Context, repo, tag, commit string) error, pins []rule.Pin) []string {
	doubts := make([]string, len(pins))
	var group errgroup.Group
	group.SetLimit(maxLookups)
	for i, pin := range pins {
		if lookUp == nil {
			doubts[i] = "nothing is looked up here; the bot may confirm it"
			continue
		}
		group.Go(func() error {
			if err := lookUp(ctx, pin.Repo, pin.Tag, pin.Commit); err != nil {
				doubts[i] = cmp.Or(gate.Visible(err.Error()), "the lookup failed")
			}
			return nil
		})
	}
	_ = group.Wait() // each failure is among the doubts
	return doubts
}
