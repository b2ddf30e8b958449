package bot_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"humangate/bot"
	"humangate/bot/internal/bottest"
	"humangate/bot/internal/store"
	"humangate/internal/forgetest/fakeforge"
)

// process is one life of the bot. All that it does outside itself goes through
// carry, which is where calls take time, fail, or find that it has died.
type process struct {
	story  *story
	routes http.Handler
	store  store.Store
	stop   context.CancelFunc
	dead   atomic.Bool
	diedAt time.Time // under the story's lock
}

// call is a request to the forge, git or the store. The store's methods begin with "store.".
type call struct {
	fakeforge.Call
	dice uint64
}

func (c call) toStore() bool { return strings.HasPrefix(c.Method, "store.") }
func (c call) toGit() bool   { return c.Method == "Fetch" || c.Method == "Patch" }

// fault is what goes wrong with a call. The zero value is nothing.
type fault struct {
	Fail    bool
	Crash   bool
	After   bool          // the call takes effect first
	Stall   time.Duration // before it does
	Restart time.Duration // how long after a crash; with 0, the story must call Start
}

// effect is a call that the forge has carried out.
type effect struct {
	fakeforge.Call
	at time.Time
}

var (
	errInjected = errors.New("the connection broke")
	errDead     = errors.New("the process has died")
)

// Start kills the bot if it runs, and starts another on the store that it left.
func (s *story) Start() {
	if old := s.process(); old != nil {
		s.Kill()
		old.closeStore()
		s.trouble(old.diedAt, time.Now())
	}
	kept, err := store.OpenFile(filepath.Join(s.dir, "humangate.db"))
	if err != nil {
		panic(err)
	}
	s.startOn(kept)
}

// startOn starts a bot, which gets all deliveries from now on.
func (s *story) startOn(kept store.Store) {
	settings := s.Settings
	if _, err := settings.Load(); err != nil {
		panic(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &process{story: s, store: kept, stop: stop}
	client := s.Forge.Client(p.carry)
	routes, run, err := bot.AssembleOn(client.Adapter(), s.Forge.Traits, bottest.Git(client), client.Tag, wiredStore{kept, p}, &settings, slog.New(journalLog{process: p}))
	if err != nil {
		panic(err)
	}
	s.note("the bot starts")
	defer s.locked()()
	p.routes, s.bot = routes, p
	s.running.Go(func() { run(ctx) })
}

// Kill ends the bot at once: nothing that it has begun takes effect any more.
func (s *story) Kill() { s.process().kill() }

// Down reports whether the bot is dead.
func (s *story) Down() bool { return s.process().dead.Load() }

func (s *story) process() *process {
	defer s.locked()()
	return s.bot
}

// kill reports whether the process was alive.
func (p *process) kill() bool {
	if p.dead.Swap(true) {
		return false
	}
	p.stop()
	p.story.note("the bot is killed")
	defer p.story.locked()()
	p.diedAt = time.Now()
	return true
}

func (p *process) closeStore() {
	if err := p.store.Close(); err != nil {
		p.story.t.Error(err)
	}
}

// Inject has decide say what goes wrong with each call from now on; nil ends that.
// It is called under the story's lock.
func (s *story) Inject(decide func(call) fault) {
	defer s.locked()()
	s.faults = decide
}

// InjectOnce gives the next call of a method a fault.
func (s *story) InjectOnce(method string, f fault) {
	s.Inject(func(c call) fault {
		if c.Method != method {
			return fault{}
		}
		s.faults = nil
		return f
	})
}

func (s *story) trouble(from, to time.Time) {
	defer s.locked()()
	if n := len(s.troubles) - 1; n >= 0 && from.After(s.troubles[n].from) && from.Sub(s.troubles[n].to) < time.Second {
		s.troubles[n].to = latest(s.troubles[n].to, to)
	} else {
		s.troubles = append(s.troubles, span{from, to})
	}
}

func (s *story) faultOf(c call) fault {
	defer s.locked()()
	if s.trace += c.dice; s.faults == nil {
		return fault{}
	}
	return s.faults(c)
}

// carry is a [fakeforge.Wire], for the store too.
func (p *process) carry(ctx context.Context, what fakeforge.Call, do func() error) error {
	if p.dead.Load() {
		return errDead
	}
	s := p.story
	c := call{what, s.dice(what.Method, what.About)}
	// Jobs that ask for the writers together share one call, and would then go on side by side.
	instant := c.Method == "Writers"
	if c.toStore() {
		time.Sleep(between(10*time.Microsecond, 2*time.Millisecond, c.dice))
	} else if !instant {
		time.Sleep(between(time.Millisecond, 40*time.Millisecond, c.dice))
		defer time.Sleep(between(time.Millisecond, 40*time.Millisecond, c.dice>>32))
	}
	if p.dead.Load() {
		return errDead
	}
	f := s.faultOf(c) // only now, when no other goroutine is awake
	if f.Stall > 0 && !instant {
		s.note("  %s %.7s stalls for %s", c.Method, c.About, f.Stall)
		s.trouble(time.Now(), time.Now().Add(f.Stall))
		select {
		case <-time.After(f.Stall):
		case <-ctx.Done():
		}
	}
	if p.dead.Load() {
		return errDead
	} else if err := ctx.Err(); err != nil {
		return err
	}
	var err error
	if f.After || !f.Fail && !f.Crash {
		if err = do(); err == nil && !c.toStore() {
			s.tookEffect(what)
		}
	}
	if !f.Fail && !f.Crash {
		return err
	}
	s.note("  %s %.7s fails, after taking effect: %t", c.Method, c.About, f.After)
	s.trouble(time.Now(), time.Now())
	if f.Crash && p.kill() && f.Restart > 0 && p.store != nil { // nothing restarts a run
		s.after(f.Restart, s.Start)
	}
	return errInjected
}

func (s *story) tookEffect(what fakeforge.Call) {
	switch what.Method {
	case "SetStatus":
		if all := s.Repo.Statuses(); len(all) > 0 { // else it was in another repository
			s.note("  it is %s: %s", all[len(all)-1].Signal, all[len(all)-1].Description)
		}
	case "ThumbsUp":
		s.note("%s: 👍 on comment %s", s.Bot.Login, what.About)
	}
	defer s.locked()()
	s.effects = append(s.effects, effect{what, time.Now()})
}

// wiredStore is the embedded store behind [process.carry].
type wiredStore struct {
	store.Store
	process *process
}

func (w wiredStore) Get(ctx context.Context, key string) (value []byte, err error) {
	err = w.process.carry(ctx, fakeforge.Call{Method: "store.Get", About: key}, func() (err error) {
		value, err = w.Store.Get(ctx, key)
		return err
	})
	if err != nil {
		return nil, err
	}
	return value, nil
}

func (w wiredStore) Range(ctx context.Context, list string, span store.Span) (entries []store.Entry, err error) {
	err = w.process.carry(ctx, fakeforge.Call{Method: "store.Range", About: list}, func() (err error) {
		entries, err = w.Store.Range(ctx, list, span)
		return err
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

func (w wiredStore) Read(ctx context.Context, keys, lists []string) (batch store.Batch, err error) {
	err = w.process.carry(ctx, fakeforge.Call{Method: "store.Read", About: strings.Join(keys, " ")}, func() (err error) {
		batch, err = w.Store.Read(ctx, keys, lists)
		return err
	})
	if err != nil {
		return store.Batch{}, err
	}
	return batch, nil
}

func (w wiredStore) Commit(ctx context.Context, tx *store.Tx) error {
	return w.process.carry(ctx, fakeforge.Call{Method: "store.Commit", Writes: true}, func() error { return w.Store.Commit(ctx, tx) })
}

// Claim takes time only when it finds a job, so that idle polls are cheap and no two jobs start together.
func (w wiredStore) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*store.Job, error) {
	if w.process.dead.Load() {
		return nil, errDead
	}
	job, err := w.Store.Claim(ctx, queue, now, skip)
	if job != nil {
		if err = w.process.carry(ctx, fakeforge.Call{Method: "store.Claim", About: job.ID}, ctx.Err); err != nil {
			time.Sleep(200 * time.Millisecond) // as until the next poll: unlocking wakes the workers
			job.Unlock()
			return nil, err
		}
	}
	return job, err
}

// Lock takes its time once it has the lock, so that it doesn't run beside the last holder.
func (w wiredStore) Lock(ctx context.Context, name string) (*store.Lock, error) {
	lock, err := w.Store.Lock(ctx, name)
	if err != nil {
		return nil, err
	}
	if err = w.process.carry(ctx, fakeforge.Call{Method: "store.Lock", About: name}, ctx.Err); err != nil {
		lock.Unlock()
		return nil, err
	}
	return lock, nil
}

// journalLog puts a living bot's log in the journal, and fails the story if it tells of a panic.
type journalLog struct {
	process *process
	attrs   []slog.Attr
}

func (l journalLog) Enabled(context.Context, slog.Level) bool { return !l.process.dead.Load() }
func (l journalLog) WithGroup(string) slog.Handler            { return l }

func (l journalLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return journalLog{l.process, append(attrs, l.attrs...)}
}

func (l journalLog) Handle(_ context.Context, r slog.Record) error {
	s := l.process.story
	r.AddAttrs(l.attrs...)
	var attrs []slog.Attr
	for attr := range r.Attrs {
		if attr.Key == "stack" || attr.Key == "error" && strings.Contains(attr.Value.String(), "panic") {
			s.t.Errorf("the bot panicked: %s", attr.Value)
		}
		if attr.Key != "repository" {
			attrs = append(attrs, attr)
		}
	}
	s.note("    %s %s %v", r.Level, r.Message, attrs)
	if r.Level >= slog.LevelWarn && r.Message != "bypassed" { // that one tells of a push, up to a minute later, and of no trouble
		defer s.locked()()
		s.warned = time.Now()
	}
	return nil
}
