package git

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/rule"
)

const (
	// historyResults is how many results a replay remembers: a commit's new
	// version of a file is the old version of a later one.
	historyResults = 1 << 16
	// historyRun is how many commits in a row go to one worker, so that two seldom read the same blob.
	historyRun = 8
)

// judgeHistory does for each commit what [Repo.judgeMeaning] does, with one
// fetch for all and one git process for each core. It looks up no tag, but counts it as confirmed.
func (r *Repo) judgeHistory(ctx context.Context, p gate.Policy, steps []step, commits []Commit, progress func()) error {
	if len(commits) == 0 {
		return nil
	}
	past := &timeline{steps: steps, tip: sync.OnceValues(func() ([]rule.Version, error) {
		return r.surveyed(ctx, steps[0].id, meaning.Surveyed)
	})}
	questions, sources := make([]meaning.Question, len(commits)), make([]*source, len(commits))
	loads := make([][]load, len(commits))
	for i := range commits {
		questions[i] = meaning.Question{Policy: p, Change: commits[i].Change, Brief: true}
		sources[i] = &source{repo: r, listTarget: past.before(i), confirm: func(pins []rule.Pin) []string {
			commits[i].Assumed = len(pins)
			return make([]string, len(pins))
		}}
		loads[i] = loadsOf(questions[i].Needs(sources[i]))
	}
	found, err := r.statAfterFetch(ctx, distinct(blobsOf(slices.Concat(loads...))))
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	memory := rule.NewMemory(historyResults)
	var taken atomic.Int64
	for range min(runtime.GOMAXPROCS(0), maxProcesses) {
		group.Go(func() (err error) {
			blobs := &catFile{store: r.store}
			defer func() { err = cmp.Or(err, blobs.close()) }()
			for end := 0; end < len(commits); {
				end = int(taken.Add(historyRun))
				for i := end - historyRun; i < min(end, len(commits)); i++ {
					s := sources[i]
					s.ctx, s.blobs, s.fetch = ctx, blobs, func() ([]load, error) { return atHand(loads[i], found), nil }
					if commits[i].Change = questions[i].Judge(s, memory); s.err != nil {
						return s.err
					}
					progress()
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// timeline tells what files each commit's parent had, by undoing the log from
// its tip. To list each tree would take a process for each commit.
type timeline struct {
	steps []step // newest first
	tip   func() ([]rule.Version, error)
}

// before returns a function that lists the matching files as they were before the ith step.
func (t *timeline) before(i int) func(match func(gate.Path) bool) ([]rule.Version, error) {
	return func(match func(gate.Path) bool) ([]rule.Version, error) {
		tip, err := t.tip()
		files := map[gate.Path]rule.Version{}
		for _, v := range tip {
			if match(v.Path) {
				files[v.Path] = v
			}
		}
		for _, s := range t.steps[:i+1] {
			for _, row := range s.rows {
				if !isFile(row.OldMode) {
					delete(files, row.Path)
				} else if match(row.Path) {
					files[row.Path] = rule.Version{Path: row.Path, Mode: row.OldMode, ID: row.OldID}
				}
			}
		}
		return slices.SortedFunc(maps.Values(files), func(a, b rule.Version) int { return cmp.Compare(a.Path, b.Path) }), err
	}
}
