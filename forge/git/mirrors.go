package git

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/hashicorp/go-version"
	"golang.org/x/sync/semaphore"

	"humangate/forge"
	"humangate/internal/child"
)

// Mirrors keeps one bare, blobless mirror for each repository. A mirror is only
// a cache: one that git has failed to read is made again by the next Fetch.
// Mirrors is safe for concurrent use.
type Mirrors struct {
	dir    string
	client *http.Client
	limits limits

	closing context.Context
	close   context.CancelFunc
	repacks sync.WaitGroup

	mu         sync.Mutex
	mirrorDirs map[string]*mirrorDir // by folder name
	failures   error                 // of the last repack in the background, for Maintain to report
}

// limits bounds what is taken from a server.
type limits struct {
	history int64 // bytes of commits and trees in one fetch
	blobs   int64 // bytes of blobs in one fetch
	stall   time.Duration
}

// mirrorDir is the folder on disk for one repository's mirror. It outlives the
// mirror in it, which is removed and made again when git fails to read it.
type mirrorDir struct {
	path  string
	users int       // guarded by Mirrors.mu
	used  time.Time // when a job last asked for it; guarded by Mirrors.mu

	discoveries batcher[service] // lets jobs share one request for what the server can do

	// lock guards the fields below, and the making and removing of the folder.
	// Unlike a mutex's, its wait ends with the context.
	lock    *semaphore.Weighted
	service service
	mirror  *mirror
}

const oldestGit = "2.39.5"

// OpenMirrors uses dir, and creates it if need be. It fails if git is missing
// or too old.
func OpenMirrors(dir string) (*Mirrors, error) {
	out, err := child.Output(context.Background(), exec.Command("git", "version"))
	if err != nil {
		return nil, fmt.Errorf("running git: %w; install git %s or later", err, oldestGit)
	}
	if err := checkVersion(out); err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("making the folder for mirrors: %w", err)
	}
	m := &Mirrors{dir: dir, client: newClient(), mirrorDirs: map[string]*mirrorDir{},
		// A pack of blobs that don't compress is a little larger than they are.
		limits: limits{history: 4 << 30, blobs: maxBlobBytes + maxBlobBytes/16, stall: maxStall}}
	m.closing, m.close = context.WithCancel(context.Background())
	return m, nil
}

func checkVersion(banner string) error {
	v, err := version.NewVersion(regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(banner))
	if err != nil || v.LessThan(version.Must(version.NewVersion(oldestGit))) {
		return fmt.Errorf("found %q; install git %s or later", banner, oldestGit)
	}
	return nil
}

// Close ends the work that runs in the background, and any fetch, and closes the files of idle mirrors.
func (m *Mirrors) Close() error {
	m.mu.Lock()
	m.close()
	m.mu.Unlock()
	m.repacks.Wait()
	m.client.CloseIdleConnections()
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, d := range m.mirrorDirs {
		if d.lock.TryAcquire(1) {
			if d.mirror != nil {
				d.mirror.objects.Forget()
			}
			d.lock.Release(1)
		}
	}
	return nil
}

// Want says what a job needs of a repository.
type Want struct {
	Key      string // names the repository for good, such as "gitea/42"
	Remote   forge.Remote
	Commits  []string
	Branches []string
	// AllBranches has the tip of every other branch listed too, though not fetched.
	AllBranches bool

	// Since lets the job share a request for tips that is under way, if that
	// began after Since. The zero value means now.
	Since time.Time
}

// Mirror is a repository's mirror, held for one job.
type Mirror struct {
	*Repo
	Tips map[string]string // the live tip of each wanted branch

	release func()
}

// Release ends the use of the mirror, which is not removed until then. Calling
// it again does nothing.
func (m *Mirror) Release() { m.release() }

// Fetch asks for the live tips of the wanted branches, and returns a mirror that
// has them and the wanted commits, with their history. Its error wraps
// [forge.ErrNotFound] if the repository, a branch or a commit is not there,
// [forge.ErrForbidden], a [*forge.LimitedError] or [ErrTooLarge].
func (m *Mirrors) Fetch(ctx context.Context, w Want) (*Mirror, error) {
	if err := w.check(); err != nil {
		return nil, err
	}
	if m.closing.Err() != nil {
		return nil, errors.New("the mirrors are closed")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.closing, cancel)()

	d, release := m.hold(url.QueryEscape(w.Key)+mirrorSuffix, time.Now())
	for rebuilt := false; ; rebuilt = true {
		l, err := m.connect(ctx, d, w.Remote)
		if err != nil {
			release()
			return nil, err
		}
		tips, err := l.fetch(ctx, w)
		if err == nil {
			return &Mirror{Repo: &Repo{store: l.store, getBlobs: l.fetchBlobs}, Tips: tips, release: release}, nil
		}
		if rebuilt || !l.failed.Load() {
			// The address or the server may have changed.
			l.doubted.Store(true)
			release()
			return nil, err
		}
	}
}

// hold returns a mirror's folder, and keeps Maintain from removing it until
// release is called. A zero time for used doesn't count as a job's use.
func (m *Mirrors) hold(name string, used time.Time) (d *mirrorDir, release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if d = m.mirrorDirs[name]; d == nil {
		d = &mirrorDir{path: filepath.Join(m.dir, name), lock: semaphore.NewWeighted(1)}
		m.mirrorDirs[name] = d
	}
	d.users++
	if used.After(d.used) {
		d.used = used
	}
	return d, sync.OnceFunc(func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		d.users--
	})
}

// connect returns the mirror in d, made afresh if need be, linked to its server.
func (m *Mirrors) connect(ctx context.Context, d *mirrorDir, at forge.Remote) (link, error) {
	r := remote{Remote: at, client: m.client, stall: m.limits.stall}
	if err := d.lock.Acquire(ctx, 1); err != nil {
		return link{}, err
	}
	r.service = d.service
	known := d.mirror != nil && r.service.asked == at.URL && !d.mirror.doubted.Swap(false)
	d.lock.Release(1)

	if !known {
		found, err := d.discoveries.doAt(ctx, at.URL, nil, time.Time{}, func(ctx context.Context, _ []string) (service, error) { return r.discover(ctx) })
		if err != nil {
			return link{}, err
		}
		r.service = found
	}

	if err := d.lock.Acquire(ctx, 1); err != nil {
		return link{}, err
	}
	defer d.lock.Release(1)
	d.service = r.service
	if err := d.open(r.service.format); err != nil {
		return link{}, fmt.Errorf("making the mirror: %w", err)
	}
	return link{mirror: d.mirror, remote: r, owner: m}, nil
}

// open makes d.mirror usable, and notes on disk that it is in use. The caller
// holds the lock.
func (d *mirrorDir) open(f format) error {
	now := time.Now()
	config, err := os.ReadFile(filepath.Join(d.path, "config"))
	if err != nil || string(config) != f.config() || d.mirror != nil && d.mirror.failed.Load() {
		if err := d.remove(); err != nil {
			return err
		}
		if err := initBare(d.path, f, packFolder, scratchFolder); err != nil {
			return err
		}
	}
	if d.mirror == nil {
		d.mirror = newMirror(d.path)
	}
	d.mirror.objects.Refresh()
	return os.Chtimes(d.path, now, now)
}

// remove deletes the mirror in one step, so that no half of it is ever used.
// The caller holds the lock.
func (d *mirrorDir) remove() error {
	if d.mirror != nil {
		d.mirror.failed.Store(true) // its jobs try again
		defer d.mirror.objects.Forget()
		d.mirror = nil
	}
	trash := fmt.Sprintf("%s.%d%s", d.path, time.Now().UnixNano(), trashSuffix)
	if err := os.Rename(d.path, trash); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return os.RemoveAll(trash)
}
