package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/samber/lo"

	"humangate/forge"
	"humangate/forge/git/internal/objects"
	"humangate/gate"
)

// A mirror's folder is a bare repository without refs. Objects arrive only in
// whole packs and are never dropped, so a commit that is there has all of its
// ancestors and trees.
const (
	mirrorSuffix  = ".git"
	trashSuffix   = ".trash"
	packFolder    = "objects/pack"
	scratchFolder = "tmp"
	tipsFile      = "tips" // commits to tell the server of after a restart; only a hint
)

// mirror is one mirror, from when it is opened until it is removed.
type mirror struct {
	*store
	doubted   atomic.Bool // a fetch has failed, so the next one discovers the server's address and abilities afresh
	repacking atomic.Bool

	tips    batcher[map[string]string]
	commits batcher[struct{}]
	blobs   batcher[struct{}]

	// Recent commits, whose history the server need not send again.
	knownTips, knownHeads *lru.Cache[string, struct{}]
	// Hashes of the sets of blobs that proved too large, so that asking for one
	// again fails at once, without a download.
	oversize *lru.Cache[string, struct{}]
}

func newMirror(dir string) *mirror {
	m := &mirror{
		store:     newStore(dir, filepath.Join(dir, scratchFolder)),
		knownTips: newCache[struct{}](64), knownHeads: newCache[struct{}](16), oversize: newCache[struct{}](64),
	}
	ids := objects.SHA1
	if config, _ := os.ReadFile(filepath.Join(dir, "config")); string(config) == formatSHA256.config() { // one that can't be read is rebuilt
		ids = objects.SHA256
	}
	m.objects = objects.Open(filepath.Join(dir, packFolder), ids)
	saved, _ := os.ReadFile(filepath.Join(dir, tipsFile)) // without it the next fetch is only larger
	for id := range strings.FieldsSeq(string(saved)) {
		if isFullID(id) {
			m.knownTips.Add(id, struct{}{})
		}
	}
	return m
}

// link is a mirror together with the address and credentials that one job has
// for its server. Jobs share the mirror, but each has a link of its own.
type link struct {
	*mirror
	remote remote
	owner  *Mirrors
}

func (w Want) check() error {
	if w.Key == "" {
		return errors.New("the repository has no key")
	}
	for _, branch := range w.Branches {
		if !isRefName(branch) {
			return fmt.Errorf(`"%.80s" is not a branch name`, gate.Visible(branch))
		}
	}
	return checkIDs(w.Commits...)
}

// isRefName reports whether name can go into a request as that of a branch or a tag.
func isRefName(name string) bool {
	return name != "" && len(name) <= 4096 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' })
}

// fetch asks for the tips and the commits side by side, so that it takes one
// round trip, or two if a tip is new.
func (l link) fetch(ctx context.Context, w Want) (map[string]string, error) {
	var both sync.WaitGroup
	var commitsErr error
	both.Go(func() { commitsErr = l.needCommits(ctx, w.Commits) })
	tips, err := l.liveTips(ctx, w)
	ids := slices.Collect(maps.Values(tips))
	var found map[string]object
	if err == nil {
		found, err = l.stat(ctx, ids)
	}
	both.Wait()
	if err = cmp.Or(err, commitsErr); err != nil {
		return nil, err
	}
	for _, id := range w.Commits {
		l.knownHeads.Add(id, struct{}{})
	}
	if err := l.needCommits(ctx, lacking(found, ids)); err != nil {
		return nil, err
	}
	if w.AllBranches {
		listed, err := l.remote.listTips(ctx, []string{""}, func(string) bool { return true })
		if err != nil {
			return nil, err
		}
		tips = lo.Assign(listed, tips)
	}
	return tips, l.noteTips(ids)
}

func (l link) liveTips(ctx context.Context, w Want) (map[string]string, error) {
	tips := map[string]string{}
	if len(w.Branches) == 0 {
		return tips, nil
	}
	if w.Since.IsZero() {
		w.Since = time.Now()
	}
	all, err := l.tips.doAt(ctx, l.remote.service.url, w.Branches, w.Since, l.remote.tips)
	if err != nil {
		return nil, err
	}
	for _, branch := range w.Branches {
		if tips[branch] = all[branch]; all[branch] == "" {
			return nil, fmt.Errorf("branch %s: %w", gate.Visible(branch), forge.ErrNotFound)
		}
	}
	return tips, nil
}

// noteTips remembers branch tips that the mirror has, and saves them for after a restart.
func (m *mirror) noteTips(ids []string) error {
	anyNew := slices.ContainsFunc(ids, func(id string) bool { return !m.knownTips.Contains(id) })
	for _, id := range ids {
		m.knownTips.Add(id, struct{}{})
	}
	if !anyNew {
		return nil
	}
	err := os.WriteFile(filepath.Join(m.dir, tipsFile), []byte(lines(m.knownTips.Keys())), 0o600)
	if err != nil {
		m.failed.Store(true)
	}
	return err
}

// needCommits fetches those of the commits that the mirror lacks.
func (l link) needCommits(ctx context.Context, ids []string) error {
	if i := slices.IndexFunc(ids, func(id string) bool { return formatOf(id) != l.remote.service.format }); i >= 0 {
		return fmt.Errorf("commit %s: %w", ids[i], forge.ErrNotFound)
	}
	found, err := l.stat(ctx, ids)
	if missing := lacking(found, ids); err == nil && len(missing) > 0 {
		if _, err = l.commits.doAt(ctx, l.remote.service.url, missing, time.Time{}, l.fetchCommits); err == nil {
			found, err = l.stat(ctx, ids)
		}
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return found[id].kind != kindCommit }); i >= 0 {
		return fmt.Errorf("commit %s: %w", ids[i], forge.ErrNotFound)
	}
	return nil
}

func (l link) fetchCommits(ctx context.Context, ids []string) (struct{}, error) {
	err := l.addPack(ctx, func(pack *incoming) error {
		known := slices.DeleteFunc(slices.Concat(l.knownTips.Keys(), l.knownHeads.Keys()),
			func(id string) bool { return formatOf(id) != l.remote.service.format })
		found, err := l.stat(ctx, slices.Concat(ids, known))
		if err != nil {
			return err
		}
		wants := lacking(found, ids)
		if len(wants) == 0 {
			return errNoPack
		}
		haves := slices.DeleteFunc(known, func(id string) bool { return found[id].kind != kindCommit })
		return l.remote.download(ctx, pack, wants, haves, l.owner.limits.history)
	})
	if errors.Is(err, errPackLimit) {
		err = fmt.Errorf("%w: the commits and trees to fetch have more than %d MiB; take the largest out of the history", ErrTooLarge, l.owner.limits.history>>20)
	}
	return struct{}{}, err
}

func (l link) fetchBlobs(ctx context.Context, ids []string) error {
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(lines(ids))))
	if _, ok := l.oversize.Get(key); ok {
		return errBlobLimit
	}
	_, err := l.blobs.doAt(ctx, l.remote.service.url, ids, time.Time{}, func(ctx context.Context, ids []string) (struct{}, error) {
		if len(ids) > maxBlobs {
			return struct{}{}, errBlobLimit // each job then asks by itself
		}
		return struct{}{}, l.addPack(ctx, func(pack *incoming) error {
			return l.remote.download(ctx, pack, ids, nil, l.owner.limits.blobs)
		})
	})
	if errors.Is(err, errPackLimit) || errors.Is(err, ErrTooLarge) {
		l.oversize.Add(key, struct{}{})
		return errBlobLimit
	}
	return err
}
