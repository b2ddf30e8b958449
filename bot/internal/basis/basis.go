// Package basis finds the verdicts that a push to a branch has outdated, and calls no API for that.
//
// Only two things in a verdict depend on where branches stand: the policy file and
// the change. A look stores a sum of each, its [records.Basis]. After a push, a [Checker]
// has git work both out again, just as a look would, and queues the pull requests
// whose sums differ. So nothing here needs to know which files a rule reads.
//
// The policy's sum also covers what else picks the rules and can change with no look at
// the pull request: the repository's name, its default branch, and the bot's [Settings].
//
// A pull request without a basis is always queued, and so is any that can't be checked.
package basis

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/samber/lo"

	"humangate/bot/internal/live"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/config"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/public"
)

// Rules is what a repository's changes are judged under, as of one fetch.
type Rules struct {
	config.EffectivePolicy

	mirror        *live.Mirror // has the tips of the default branch and of the targets
	defaultBranch string
	fileSum       string       // empty while the file is invalid, since the policy then comes from the store
	server        *gate.Policy // for a repository that has no file
}

// Settings is a sum of those of the bot's settings that a verdict rests on. While replicas
// are being replaced, one with the old settings can take the looks that a new one's start calls for.
type Settings string

// SettingsOf returns the sum for s.
func SettingsOf(s *config.Server) Settings {
	bases := slices.Sorted(slices.Values(s.BasePolicyRepo))
	return Settings(sum(lo.Must(json.Marshal(s.Policy())), fmt.Append(nil, bases, s.ClassifierURL.IsSet())))
}

// ReadRules reads the policy file at the default branch's tip. If it is valid, tx stores it as the last valid one.
func (s Settings) ReadRules(ctx context.Context, mirror *live.Mirror, repo forge.Repo, last records.LastPolicy, tx *store.Tx) (Rules, error) {
	tip := mirror.Tips[repo.DefaultBranch]
	if tip == "" {
		return Rules{}, public.Cause("the default branch has no commit")
	}
	file, err := mirror.Policy(ctx, tip)
	if err != nil {
		return Rules{}, fmt.Errorf("reading the policy: %w", err)
	}
	r := Rules{EffectivePolicy: last.Update(tx, config.PolicyFile(file)), mirror: mirror, defaultBranch: repo.DefaultBranch, server: last.Server()}
	if file.Problem == "" {
		r.fileSum = sum(fmt.Appendf(nil, "%s %s %s %t", s, repo.FullName(), repo.DefaultBranch, file.Found), file.Text)
	}
	return r, nil
}

// Confirm is the Tag of a [git.Query].
type Confirm func(ctx context.Context, name, tag, commit string) error

// Change returns what head would do to the branch target, with the basis of a verdict on that.
func (r Rules) Change(ctx context.Context, head, target string, confirm Confirm) (gate.Change, records.Basis, error) {
	var pinned atomic.Bool
	q := git.Query{Head: head, Target: r.mirror.Tips[target], Rules: r.mirror.Tips[r.defaultBranch],
		Policy: r.Policy.Into(target, r.defaultBranch), Server: r.server,
		Tag: func(ctx context.Context, name, tag, commit string) error {
			pinned.Store(true)
			return confirm(ctx, name, tag, commit)
		}}
	if target == r.defaultBranch {
		q.DefaultBranch = r.defaultBranch
	}
	change, err := r.mirror.Change(ctx, q)
	b := r.Ungated()
	if err != nil || b == (records.Basis{}) {
		return change, records.Basis{}, err
	}
	b.Head, b.Change = head, sum(lo.Must(json.Marshal(change)), lo.Must(json.Marshal(change.Views)))
	if !pinned.Load() { // a tag can move while the branches stand still
		b.Tips = r.tips(target)
	}
	return change, b, nil
}

// Ungated returns the basis of a pull request into a branch that the policy doesn't gate.
func (r Rules) Ungated() records.Basis { return records.Basis{Policy: r.fileSum} }

func (r Rules) tips(target string) string {
	return sum([]byte(r.mirror.Tips[target]), []byte(r.mirror.Tips[r.defaultBranch]))
}

func sum(parts ...[]byte) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return base64.RawStdEncoding.EncodeToString(h.Sum(nil))
}
