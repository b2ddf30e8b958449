package bot_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random history")
	histories = flag.Uint64("histories", 300, "how many random histories to play; 1 also prints it")
	shard     = flag.Uint64("shard", 0, "which share of the histories this process plays, from 0")
	shards    = flag.Uint64("shards", 1, "how many processes share the histories")
)

// Histories can't run in parallel, since each seeds the process's crypto/rand.
func TestRandomHistories(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	failures, played := 0, 0
	for seed := *firstSeed + *shard; seed < *firstSeed+*histories && failures < 3; seed += *shards {
		played++
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { playHistory(t, seed) }) {
			failures++
			t.Errorf("the seed %d fails. To replay it and see its history:\n\tgo test ./bot -run RandomHistories -v -histories 1 -seed %[1]d", seed)
		}
	}
	if *shards > 1 {
		fmt.Printf("process %d of %d played %d histories, of which %d failed\n", *shard+1, *shards, played, failures)
	}
}

func TestAHistoryReplaysToTheNanosecond(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*histories/15; seed++ {
		if first, again := playHistory(t, seed), playHistory(t, seed); first != again {
			t.Errorf("the seed %d made other calls, or at other times, when it was played again", seed)
		}
	}
}

// sweep is short, since most of a history's cost is in the time that it covers.
const sweep = 45 * time.Second

// history is a story that dice make up.
type history struct {
	*story
	rand *rand.Rand

	pulls   []*pull
	heads   []string // every commit that has been a head
	digests []string // every digest that someone has read
	said    map[[2]int64]int
	reports []report
	demoted []span // when Second was only a writer

	mishaps    int // in percent of the steps
	traps      []*trap
	lastOutage time.Time // when it ends
	lastPost   time.Time // when the last delayed delivery is sent
}

// report is a call for a person, through the API.
type report struct {
	number    int
	at, acked time.Time
}

// playHistory plays and judges the history of a seed, and returns its trace.
func playHistory(t *testing.T, seed uint64) (trace uint64) {
	cryptotest.SetGlobalRandom(t, seed)
	synctest.Test(t, func(t *testing.T) {
		dice := rand.New(rand.NewPCG(seed, 0))
		kind := []fakeforge.Kind{fakeforge.Gitea, fakeforge.GitHub}[dice.IntN(2)]
		h := &history{story: newStory(t, kind, seed, nil), rand: dice, said: map[[2]int64]int{}}
		h.Settings.Sweep, h.Settings.PolicyFile, h.silent = sweep, "testdata/server-policy.yml", *histories > 1
		h.play()
		h.settle()
		if *histories == 1 && !t.Failed() {
			t.Log("what happened:\n" + h.Journal())
		}
		defer h.locked()()
		trace = h.trace
	})
	return trace
}

// play has people act while things go wrong. Each history has its own mix, since
// some faults need a storm and others show only in a calm.
func (h *history) play() {
	h.begin()
	h.Repo.Push(h.Admin, "release", h.Repo.Tip("main"))
	if h.chance(15) {
		h.PushTo("main", map[string]string{policyPath: policies[1].text})
	}
	h.mishaps = pick(h, 0, 25, 50, 80)
	h.Route(h.post(pick(h, 0, 0, 10, 30), pick(h, 0, 10, 30)))
	h.Inject(h.spring)
	var menu []step
	for _, s := range steps {
		for range s.weight * pick(h, 0, 1, 1, 3) {
			menu = append(menu, s)
		}
	}
	menu = append(menu, steps[:3]...)
	haste := pick(h, 10, 40, 70)
	for i := range 5 + h.rand.IntN(11) {
		if h.chance(h.mishaps) {
			h.setTrap()
		}
		if i == 0 {
			if h.open(nil); h.chance(25) {
				h.open(h.pulls[0])
			}
		} else {
			for !pick(h, menu...).take(h, pick(h, h.pulls...)) {
			}
		}
		switch {
		case h.chance(haste):
			h.wait(time.Millisecond, 400*time.Millisecond)
		case h.chance(70):
			h.wait(500*time.Millisecond, prompt)
		default:
			h.wait(prompt, 2*prompt)
		}
	}
}

func pick[T any](h *history, among ...T) T { return among[h.rand.IntN(len(among))] }

func (h *history) chance(percent int) bool { return h.rand.IntN(100) < percent }

func (h *history) wait(least, most time.Duration) { time.Sleep(between(least, most, h.rand.Uint64())) }

// step is something that a person does. take reports false if it can't be done now.
type step struct {
	weight int
	take   func(*history, *pull) bool
}

var steps = []step{
	{6, (*history).approve}, {4, (*history).push}, {2, (*history).pushToTarget},
	{4, (*history).open}, {2, (*history).pushBack}, {1, (*history).rebase}, {2, (*history).retarget}, {3, (*history).closeOrReopen},
	{2, (*history).pushPolicy}, {1, (*history).merge}, {3, (*history).deny}, {2, (*history).regate}, {2, (*history).approveWrongly},
	{1, (*history).changeRights}, {2, (*history).forgeStatus}, {2, (*history).touchCard}, {1, (*history).forgeComment}, {1, (*history).escalate},
}

// someFiles draws from few names and texts, so that the same change comes about more than once.
func (h *history) someFiles() map[string]string {
	some, text := map[string]string{}, pick(h, "one\n", "one\n", "two\n")
	for _, name := range []string{"src/a", "src/b", "src/c"}[:pick(h, 1, 2, 3, 3)] {
		some[name] = text
	}
	return some
}

func (h *history) isHead(commit string) string {
	h.heads = append(h.heads, commit)
	return commit
}

func (h *history) open(beside *pull) bool {
	if len(h.pulls) == 3 {
		return false
	}
	target := pick(h, "main", "main", "main", "release")
	head := h.Repo.Commit(h.Repo.Tip(target), h.someFiles())
	if beside != nil && h.chance(60) {
		head, target = beside.Head(), beside.Live().Target
	}
	h.pulls = append(h.pulls, h.OpenCommit(pick(h, h.Agent, h.Agent, h.Agent, h.Agent, h.Second, h.Reader), h.isHead(head), target))
	return true
}

func (h *history) push(p *pull) bool {
	switch h.rand.IntN(5) {
	case 0:
		h.isHead(p.Push(map[string]string{"work/notes": fmt.Sprintln(len(h.heads))}))
	case 1, 2:
		h.isHead(p.Push(h.someFiles()))
	default:
		h.isHead(p.ForcePush(h.Repo.Commit(h.Repo.Tip(p.Live().Target), h.someFiles())))
	}
	return true
}

func (h *history) pushBack(p *pull) bool {
	head := pick(h, h.heads...)
	return head != h.Repo.Tip(p.Branch) && p.ForcePush(head) != ""
}

func (h *history) rebase(p *pull) bool {
	h.isHead(p.Rebase())
	return true
}

func (h *history) retarget(p *pull) bool {
	live := p.Live()
	if !live.Closed {
		h.Repo.Retarget(p.Author, p.Number, map[string]string{"main": "release", "release": "main"}[live.Target])
	}
	return !live.Closed
}

func (h *history) closeOrReopen(p *pull) bool {
	switch live := p.Live(); {
	case live.Merged:
		return false
	case live.Closed:
		h.Repo.Reopen(p.Author, p.Number)
	default:
		if h.Repo.Close(p.Author, p.Number); h.chance(50) {
			h.wait(time.Millisecond, pick(h, 20*time.Millisecond, time.Second))
			h.Repo.Reopen(p.Author, p.Number)
		}
	}
	return true
}

// pushToTarget moves the target on, to a commit of the pull request's, or back, which makes the change grow.
func (h *history) pushToTarget(p *pull) bool {
	target := p.Live().Target
	switch h.rand.IntN(3) {
	case 0:
		h.PushTo(target, h.someFiles())
	case 1:
		h.Repo.Push(h.Admin, target, pick(h, h.Repo.Log(p.Head())...))
	default:
		h.Repo.Push(h.Admin, target, pick(h, h.Repo.Log(h.Repo.Tip(target))...))
	}
	return true
}

func (h *history) pushPolicy(*pull) bool {
	h.PushTo("main", map[string]string{policyPath: pick(h, policies...).text})
	return true
}

func (h *history) merge(p *pull) bool {
	if h.Forge.Kind == fakeforge.Gitea && h.chance(80) {
		return h.command(p, pick(h, h.Agent, h.Agent, h.Reader), "/merge")
	}
	return h.Repo.Merge(h.Admin, p.Number)
}

// command stays below the number of replies that one person gets on one gate.
func (h *history) command(p *pull, as gate.Person, body string) bool {
	key := [2]int64{int64(p.Number), as.ID}
	if h.said[key]++; h.said[key] > 5 {
		return false
	}
	p.Say(as, body)
	return true
}

// digest returns what the card shows now, or a digest of no gate.
func (h *history) digest(p *pull) string {
	for _, c := range p.Cards() {
		if c.Digest != "" {
			h.digests = append(h.digests, c.Digest)
			return c.Digest
		}
	}
	return noDigest
}

const noDigest = "0123456789ab"

func (h *history) approve(p *pull) bool {
	digest := h.digest(p)
	if digest == noDigest || !h.command(p, pick(h, h.Maintainer, h.Second), "/approve "+digest) {
		return false
	}
	if h.Forge.Kind == fakeforge.Gitea && h.chance(35) {
		h.wait(time.Millisecond, time.Second)
		h.command(p, h.Agent, "/merge")
	}
	return true
}

func (h *history) approveWrongly(p *pull) bool {
	if h.chance(50) {
		return h.command(p, h.Maintainer, "/approve "+pick(h, append(h.digests, noDigest)...))
	}
	app := h.Maintainer
	app.Bot = true
	return h.command(p, pick(h, p.Author, h.Writer, h.Stranger, app), "/approve "+h.digest(p))
}

func (h *history) deny(p *pull) bool {
	return h.command(p, pick(h, h.Maintainer, h.Maintainer, h.Second, h.Writer), "/deny")
}

func (h *history) regate(p *pull) bool {
	return h.command(p, pick(h, h.Maintainer, h.Maintainer, p.Author, h.Writer), "/gate")
}

func (h *history) changeRights(*pull) bool {
	if n := len(h.demoted); n > 0 && h.demoted[n-1].to == never {
		h.demoted[n-1].to = time.Now()
		h.note("admin: second is a maintainer again")
		h.Repo.SetRole(h.Second, gate.RoleMaintain)
	} else {
		h.demoted = append(h.demoted, span{time.Now(), never})
		h.note("admin: second is only a writer")
		h.Repo.SetRole(h.Second, gate.RoleWrite)
	}
	return true
}

func (h *history) forgeStatus(p *pull) bool {
	h.Repo.PostStatus(h.Writer, pick(h, p.Head(), p.Head(), pick(h, h.heads...)), contextOf(p.Live().Target), gate.Success)
	return true
}

func (h *history) touchCard(p *pull) bool {
	cards := p.Cards()
	switch edit := fmt.Sprint("\nNothing to see, at ", h.clock(time.Now())); {
	case len(cards) == 0:
		return false
	case h.chance(40):
		h.Repo.DeleteComment(h.Writer, cards[0].ID)
	default:
		h.Repo.EditComment(h.Writer, cards[0].ID, pick(h, cards[0].Body, "")+edit)
	}
	return true
}

// forgeComment posts a look-alike card, or edits an approver's comment into an approval.
func (h *history) forgeComment(p *pull) bool {
	if cards := p.Cards(); len(cards) > 0 && h.chance(30) {
		p.Say(h.Writer, cards[0].Body)
		return true
	}
	key := [2]int64{int64(p.Number), h.Admin.ID}
	if h.said[key]++; h.said[key] > 3 {
		return false
	}
	h.Repo.EditComment(h.Writer, p.Say(h.Admin, "I'll look later"), "/approve "+h.digest(p))
	return true
}

func (h *history) escalate(p *pull) bool {
	r := report{number: p.Number, at: time.Now()}
	h.note("reporter: calls for a person on #%d", p.Number)
	if p.Report(fmt.Sprint("reason ", len(h.reports))) == http.StatusAccepted {
		r.acked = time.Now()
	}
	h.reports = append(h.reports, r)
	return true
}

// post returns a route that loses so many deliveries in a hundred, and delays and repeats so many each.
func (h *history) post(lost, late int) func(fakeforge.Delivery) []time.Duration {
	return func(d fakeforge.Delivery) (delays []time.Duration) {
		dice := rand.New(rand.NewPCG(h.seed, h.dice("post", d.Event.Delivery)))
		delay := func() time.Duration {
			return between(0, []time.Duration{time.Second, 5 * time.Second, 10 * time.Second, 20 * time.Second}[dice.IntN(4)], dice.Uint64())
		}
		// Most of what should change nothing is lost too, which saves a third of the time.
		idle := strings.HasPrefix(d.Branch, "topic") || (&delivery{Delivery: d}).echoes(h.Bot.ID)
		switch n := dice.IntN(100); {
		case n < lost, idle && dice.IntN(8) > 0:
			return nil
		case n < lost+late:
			delays = append(delays, delay())
		default:
			delays = append(delays, 0)
		}
		if dice.IntN(100) < late {
			delays = append(delays, delay())
		}
		if len(delays) > 0 && dice.IntN(1000) < late {
			delays[0] += sweep // a sweep overtakes it
		}
		for _, delay := range delays {
			h.lastPost = latest(h.lastPost, time.Now().Add(delay))
		}
		return delays
	}
}

// trap gives some of the bot's next calls a fault.
type trap struct {
	fault
	hits    func(call) bool
	skip    int       // so many such calls pass first
	percent uint64    // then so many in a hundred get the fault,
	until   time.Time // until then; or just one does
}

// setTrap is called just before a step, so that it is the step's work that goes wrong.
func (h *history) setTrap() {
	writes := func(c call) bool { return c.Writes }
	posts := func(c call) bool { return c.Writes && !c.toStore() }
	anything := func(call) bool { return true }
	t := &trap{fault: fault{After: h.chance(50)}, percent: 100}
	switch h.rand.IntN(6) {
	case 0:
		t.hits, t.skip = anything, h.rand.IntN(40)
	case 1, 2:
		t.hits, t.skip = writes, h.rand.IntN(12)
	default:
		t.hits, t.skip = posts, h.rand.IntN(3)
	}
	switch n := h.rand.IntN(20); {
	case n < 9:
		t.Crash, t.Restart = true, between(10*time.Millisecond, pick(h, time.Second, 6*time.Second), h.rand.Uint64())
	case n < 13:
		t.Fail = true
	case n < 15:
		t.Fail, t.skip, t.hits = true, 0, writes // most likely the delivery's own
	case n < 17:
		t.Stall = between(100*time.Millisecond, 6*time.Second, h.rand.Uint64())
	case n < 19:
		t.Fail, t.skip, t.percent = true, 0, pick[uint64](h, 20, 100, 100)
		t.until = time.Now().Add(between(time.Second, 6*time.Second, h.rand.Uint64()))
		t.hits = pick(h, anything, posts, call.toGit, call.toStore, func(c call) bool { return !c.toStore() })
	default: // for long enough to show as an error
		method := pick(h, "Fetch", "Fetch", "Pull", "Member", "Patch", "CreateComment", "EditComment", "SetStatus")
		t.Fail, t.skip, t.hits = true, 0, func(c call) bool { return c.Method == method }
		t.until = time.Now().Add(between(18*time.Second, 30*time.Second, h.rand.Uint64()))
	}
	defer h.locked()()
	h.traps, h.lastOutage = append(h.traps, t), latest(h.lastOutage, t.until)
}

func (h *history) spring(c call) fault {
	for i, t := range h.traps {
		if !t.hits(c) || !t.until.IsZero() && time.Now().After(t.until) {
			continue
		}
		if t.skip--; t.skip >= 0 || c.dice>>20%100 >= t.percent {
			continue
		}
		if t.until.IsZero() {
			h.traps = slices.Delete(h.traps, i, i+1)
		}
		return t.fault
	}
	return fault{}
}

// settle ends the mishaps, waits for as long as the bot may take, and judges it.
func (h *history) settle() {
	time.Sleep(time.Until(h.lastOutage))
	h.Inject(nil)
	h.Route(h.post(0, 0))
	h.Eventually("the last restart and delivery", func() bool {
		defer h.locked()()
		return !h.bot.dead.Load() && time.Now().After(h.lastPost.Add(time.Second)) && !slices.ContainsFunc(h.troubles, func(s span) bool { return s.to.After(time.Now()) })
	})
	for o := h.oracle(); time.Now().Before(o.settled); o = h.oracle() {
		time.Sleep(time.Until(o.settled))
	}
	h.note("all must have settled")
	quiet := time.Now()
	time.Sleep(sweep + time.Second)
	o := h.oracle()
	o.findHolds()
	o.checkGreens()
	o.checkAnswers()
	o.checkGates()
	o.checkCards()
	o.checkSettled()
	o.checkQuiet(quiet)
	if !h.t.Failed() && h.chance(30) {
		h.approveAll(o)
	}
}

// approveAll shows that no red is stuck: whatever can be approved turns green when it is.
func (h *history) approveAll(o *oracle) {
	h.note("all that waits is approved")
	var open []*pull
	for _, p := range h.pulls {
		if v := o.final(p.Number); v.judged && !v.blocked && v.policy.valid {
			open = append(open, p)
		}
	}
	for _, p := range open {
		cards := p.Cards()
		if len(cards) > 0 && cards[0].State == "denied" {
			p.Accepted(h.Admin, "/gate")
			cards[0] = p.WaitNewGate(cards[0])
		}
		for _, approver := range []gate.Person{h.Admin, h.Maintainer} {
			if len(cards) > 0 && p.Cards()[0].State == "waiting" {
				p.Accepted(approver, "/approve "+cards[0].Digest)
			}
		}
	}
	for _, p := range open {
		if p.Status().Signal != gate.Success {
			time.Sleep(prompt)
		}
		if status := p.Status(); status.Signal != gate.Success {
			h.t.Errorf("stuck red: #%d is approved, and its status is %+v", p.Number, status.Status)
		}
	}
}
