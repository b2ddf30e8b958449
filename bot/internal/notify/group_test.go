package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/samber/lo"

	"humangate/bot/internal/metrics"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// fleet is replicas on one store, and one pull request in each of many repositories.
// The delay is 1m, and the timeout 20m.
type fleet struct {
	t      *testing.T
	start  time.Time
	store  *countingStore
	policy gate.Policy
	delay  time.Duration

	mu    sync.Mutex
	tries []try
	fault func(ctx context.Context) error
}

// try is a message as a channel was given it.
type try struct {
	Message
	channel string
	at      time.Duration
	arrived bool
}

func (t try) String() string {
	repos := lo.Map(t.members, func(m member, _ int) int64 { return m.repo.ID })
	return fmt.Sprintf("%s %s %v%s", t.at.Truncate(time.Second), t.channel, slices.Sorted(slices.Values(repos)), lo.Ternary(t.Reminder, " again", ""))
}

// countingStore counts the values that are read.
type countingStore struct {
	store.Store
	reads atomic.Int64
}

func (s *countingStore) Get(ctx context.Context, key string) ([]byte, error) {
	s.reads.Add(1)
	return s.Store.Get(ctx, key)
}

func (s *countingStore) Range(ctx context.Context, list string, span store.Span) ([]store.Entry, error) {
	entries, err := s.Store.Range(ctx, list, span)
	s.reads.Add(int64(1 + len(entries)))
	return entries, err
}

func withFleet(t *testing.T, tell func(*fleet)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s, err := store.OpenFile(filepath.Join(t.TempDir(), "store.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		f := &fleet{t: t, start: time.Now(), store: &countingStore{Store: s}, policy: gate.DefaultPolicy(), delay: time.Minute}
		f.policy.Timeout = 20 * time.Minute
		tell(f)
	})
}

func (f *fleet) notifier() *Notifier {
	n := &Notifier{Store: f.store, Log: slog.New(slog.DiscardHandler), Metrics: metrics.New(), Delay: f.delay, Inbox: "https://gate.example.com/",
		Links: func(at records.Place, _ string) (string, string) {
			return fmt.Sprintf("https://forge.example.com/%s/pulls/%d", at.Repository, at.Number), ""
		}}
	for name, forge := range map[string]string{"chat": "", "gitea": "gitea"} {
		n.Channels = append(n.Channels, Channel{Name: name, Forge: forge, Send: func(ctx context.Context, m Message) (err error) {
			f.mu.Lock()
			fault := f.fault
			f.mu.Unlock()
			if fault != nil {
				err = fault(ctx)
			}
			f.mu.Lock()
			defer f.mu.Unlock()
			f.tries = append(f.tries, try{m, name, time.Since(f.start), err == nil})
			return err
		}})
	}
	return n
}

// replica starts one, and returns what stops it.
func (f *fleet) replica() (stop func()) {
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	running.Go(func() { f.notifier().Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

func (f *fleet) fail(fault func(context.Context) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

func down(context.Context) error { return errors.New("down") }

// content returns a change of 12 hashed files, which is the same for the same word.
func content(word string) gate.Change {
	files := change(12).Files
	for i := range files {
		files[i].Hashed, files[i].Rows = true, []gate.Row{{Path: files[i].Path, NewID: word}}
	}
	return gate.Change{}.WithFiles(files)
}

func pullIn(repo int) records.PullID { return records.RepoID{Forge: "gitea", ID: int64(repo)}.Pull(1) }

// look adds to tx what the bot stores when it looks at a repository's pull request.
func (f *fleet) look(tx *store.Tx, repo int, pull gate.Pull, c gate.Change, commands ...gate.Command) {
	id := pullIn(repo)
	was, err := id.Decision().Get(context.Background(), f.store.Store)
	if err != nil {
		f.t.Fatal(err)
	}
	pull.Number, pull.Head, pull.Target, pull.Author = 1, c.Hash, "main", gate.Person{ID: 1, Login: "agent"}
	facts := gate.Facts{Forge: "gitea", DefaultBranch: "main", Pull: pull, Policy: f.policy, Change: c,
		Seed: fmt.Sprint(repo, time.Now()), Members: []gate.Member{{Person: maintainer, Role: gate.RoleAdmin}}}
	now := gate.Decide(was, facts, lo.Map(commands, func(c gate.Command, _ int) gate.Input {
		return gate.Input{At: time.Now(), By: maintainer, Via: gate.ViaComment, Command: &c}
	}), time.Now()).Record
	records.Repo{Forge: "gitea", Repo: forge.Repo{ID: id.ID, Owner: "acme", Name: fmt.Sprint("repo-", repo)}}.Save(tx)
	id.Decision().Put(tx, now)
	f.notifier().Schedule(tx, id, was, now)
}

func (f *fleet) commit(write func(*store.Tx)) {
	var tx store.Tx
	write(&tx)
	if err := f.store.Commit(context.Background(), &tx); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) push(word string, repos ...int) {
	f.commit(func(tx *store.Tx) {
		for _, repo := range repos {
			f.look(tx, repo, gate.Pull{}, content(word))
		}
	})
}

func (f *fleet) say(repo int, word string, command gate.Command) {
	f.commit(func(tx *store.Tx) { f.look(tx, repo, gate.Pull{}, content(word), command) })
}

func (f *fleet) until(d time.Duration) { time.Sleep(time.Until(f.start.Add(d))) }

func (f *fleet) arrived() []try {
	f.mu.Lock()
	defer f.mu.Unlock()
	return lo.Filter(f.tries, func(t try, _ int) bool { return t.arrived })
}

// want lets every gate expire, and compares the messages that have arrived.
func (f *fleet) want(want ...string) []try {
	f.t.Helper()
	time.Sleep(25 * time.Minute)
	tries := slices.SortedFunc(slices.Values(f.arrived()), func(a, b try) int { return strings.Compare(a.String(), b.String()) })
	if slices.Sort(want); !slices.Equal(lo.Map(tries, func(t try, _ int) string { return t.String() }), want) {
		f.t.Fatalf("heard %q\nwant  %q", tries, want)
	}
	return tries
}

func TestTheSameChangeIsToldAndRemindedOfOnceAndALaterOneToo(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.replica()
		f.replica()
		for repo := 1; repo <= 3; repo++ {
			f.push("bump", repo)
			time.Sleep(20 * time.Second)
		}
		f.until(3 * time.Minute)
		f.push("bump", 4)
		f.push("other", 5)
		f.want("1m0s chat [1 2 3]", "4m0s chat [4]", "4m0s chat [5]", "15m0s chat [1 2 3] again", "18m0s chat [4] again", "18m0s chat [5] again")
	})
}

func TestOnlyGatesThatWaitForTheSameHashedContentAreToldTogether(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.policy.Timeout = 0
		f.replica()
		f.push("bump", 1, 2, 3, 4, 5)
		blocked, unhashed := content("bump"), gate.Change{}.WithFiles(change(12).Files)
		blocked.BreaksPolicy = "line 1: unknown key"
		f.commit(func(tx *store.Tx) {
			f.look(tx, 6, gate.Pull{Draft: true}, content("bump"))
			f.look(tx, 7, gate.Pull{}, blocked)
			f.look(tx, 8, gate.Pull{}, unhashed)
			f.look(tx, 9, gate.Pull{}, unhashed)
		})
		f.until(30 * time.Second)
		f.say(1, "bump", gate.Command{Verb: gate.Deny})
		f.push("fixed", 2)
		f.commit(func(tx *store.Tx) { pullIn(3).Published().Put(tx, records.Published{Suspended: true}) })
		f.want("1m0s chat [4 5]", "1m0s chat [8]", "1m0s chat [9]", "1m30s chat [2]")
	})
}

func TestEachPullRequestOfAGroupGetsAMentionThatNamesNoOther(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.policy.Timeout, f.policy.Approvers = 0, []string{"maintainer"}
		f.replica()
		f.push("bump", 1, 2)
		if comment := f.want("1m0s chat [1 2]", "1m0s gitea [1]", "1m0s gitea [2]")[1].Comment(); strings.Contains(comment, "repo-2") {
			t.Errorf("the comment in repo-1 is:\n%s", comment)
		}
	})
}

func TestAFailedMessageKeepsItsIdAndGainsNoGate(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.policy.Timeout = 0
		f.replica()
		f.fail(down)
		f.push("bump", 1, 2, 3)
		f.until(61 * time.Second)
		f.fail(nil)
		f.say(1, "bump", gate.Command{Verb: gate.Deny})
		f.push("bump", 4)
		got := f.want("1m2s chat [2 3]", "2m1s chat [4]")
		if first := f.tries[0]; first.id != got[0].id || first.id == got[1].id {
			t.Errorf("the first try is %s, its repeat %s, and the next message %s", first.id, got[0].id, got[1].id)
		}
	})
}

func TestAnotherReplicaSendsTheMessageThatOneWasStoppedIn(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.policy.Timeout = 0
		stop := f.replica()
		f.fail(func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		f.push("bump", 1, 2)
		f.until(62 * time.Second)
		stop()
		f.fail(nil)
		f.until(2 * time.Minute)
		f.replica()
		f.want("2m0s chat [1 2]")
	})
}

func TestAGateThatIsPushedToWhileItsGroupIsToldIsToldOnceMore(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.delay = 0
		f.replica()
		f.fail(func(context.Context) error { time.Sleep(10 * time.Second); return nil })
		f.push("bump", 1, 2)
		f.until(time.Second)
		f.fail(nil)
		f.push("fixed", 1)
		f.want("1s chat [1]", "10s chat [1 2]", "15m0s chat [2] again", "15m1s chat [1] again")
	})
}

func TestJobsOfAnEarlierReleaseJoinAGroupAndRepeatNothing(t *testing.T) {
	withFleet(t, func(f *fleet) {
		f.commit(func(tx *store.Tx) {
			for repo := 1; repo <= 3; repo++ {
				var g gate.Gate
				g.ID, g.Hash, g.ReadyAt, g.ExpiresAt = fmt.Sprint(repo), content("bump").Hash, f.start, f.start.Add(20*time.Minute)
				notice := records.Notice{Channel: "chat", Pull: pullIn(repo)}
				records.Repo{Forge: "gitea", Repo: forge.Repo{ID: int64(repo)}}.Save(tx)
				notice.Pull.Decision().Put(tx, gate.Record{State: gate.Waiting, Change: content("bump"), Gate: &g})
				notice.Told().Put(tx, records.Told{GateID: g.ID, Sent: repo == 1})
				tx.Schedule(records.NotifyQueue, notice.String(), f.start)
			}
		})
		f.replica()
		f.want("1m0s chat [2 3]", "15m0s chat [1 2 3] again")
	})
}

func TestReadsGrowInStepWithABurst(t *testing.T) {
	const gates = 200
	for name, c := range map[string]struct {
		delay time.Duration
		fault func(context.Context) error
	}{"one message": {time.Minute, nil}, "a message each": {0, nil}, "a dead channel": {0, down}} {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(f *fleet) {
				f.delay = c.delay
				f.fail(c.fault)
				f.replica()
				for repo := 1; repo <= gates; repo++ {
					f.push("bump", repo)
					time.Sleep(10 * time.Millisecond)
				}
				f.fail(nil)
				f.until(25 * time.Minute)
				told := lo.SumBy(f.arrived(), func(t try) int { return len(t.members) })
				if reads := f.store.reads.Load(); told != 2*gates || reads > 50*gates {
					t.Errorf("%d gates were told or reminded of %d times, with %d reads", gates, told, reads)
				}
			})
		})
	}
}

func TestWhateverHappensEachGateThatLastsIsToldAndRemindedOfOnce(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withFleet(t, func(f *fleet) {
				dice, stop := rand.New(rand.NewPCG(seed, 0)), f.replica()
				f.replica()
				for range 40 {
					switch repo, word := 1+dice.IntN(8), fmt.Sprint(dice.IntN(2)); dice.IntN(8) {
					case 0:
						f.fail(down)
					case 1:
						f.fail(func(context.Context) error { time.Sleep(5 * time.Second); return nil })
					case 2:
						stop()
						stop = f.replica()
					case 3:
						f.say(repo, word, gate.Command{Verb: gate.Deny})
					case 4:
						f.policy.Timeout += time.Second // which lists a gate again at its next look
					default:
						f.push(word, repo)
					}
					time.Sleep(time.Duration(1+dice.IntN(15)) * time.Second)
				}
				f.fail(nil)
				time.Sleep(21 * time.Minute)
				told := map[string][]bool{}
				for _, try := range f.arrived() {
					for _, m := range try.members {
						told[m.GateID] = append(told[m.GateID], try.Reminder)
					}
				}
				for repo := 1; repo <= 8; repo++ {
					r, err := pullIn(repo).Decision().Get(context.Background(), f.store)
					if err != nil || waits(r) && !slices.Equal(told[r.Gate.ID], []bool{false, true}) {
						t.Errorf("repo-%d: %v; whether each message was a reminder: %v", repo, err, told[r.Gate.ID])
					} else if waits(r) {
						delete(told, r.Gate.ID)
					}
				}
				for id, messages := range told {
					if len(messages) > 1 {
						t.Errorf("the gate %s, which ended early, had %d messages", id, len(messages))
					}
				}
			})
		})
	}
}

func TestWhatAGroupsMessageSays(t *testing.T) {
	t.Parallel()
	one, m := message(), Message{inbox: "https://gate.example.com/"}
	one.record.Reasons = one.record.Reasons[:1]
	join := func(name string, expires time.Time, answers bool) {
		m.add(member{Owed: records.Owed{Pull: repo.ID().Pull(42)}, repo: forge.Repo{Owner: "acme", Name: name},
			link: "https://gate.example.com/gates/" + name, expires: expires, answers: answers}, one.record)
	}
	join("kb", time.Time{}, false)
	join("api", one.record.Gate.ExpiresAt, true)
	const want = `2 pull requests with the same change wait for approval
- acme/kb#42 https://gate.example.com/gates/kb
- acme/api#42 https://gate.example.com/gates/api (answers a request for changes)

In acme/kb#42:
- 1 file is protected

1,204 changed: 1,201 counted, 1 scratch, 2 generated.
Unanswered, the first expires at 2027-03-01 09:30 UTC.
One reading is enough for all: run ` + "`humangate review`." + `
https://gate.example.com/`
	whole := func() string { return m.title() + "\n" + m.text() + "\n" + m.destination() }
	if got := whole(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}

	for range 1500 {
		join(strings.Repeat("n", 100), time.Time{}, false)
	}
	m.Reminder, m.inbox, m.record.Reasons = true, "", slices.Repeat(m.record.Reasons, 100)
	if got := whole(); len(got) > 2000 || !strings.HasPrefix(got, "Reminder: 1,502 pull requests with the same change still wait") ||
		!strings.Contains(got, "\n- and 1,497 more\n") || !strings.HasSuffix(got, "/gates/kb") {
		t.Errorf("a large group without an inbox gives %d bytes:\n%s", len(got), got)
	}
}
