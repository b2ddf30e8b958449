package bench

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
	"humangate/gate"
)

const (
	delay     = 50 * time.Millisecond
	treeFiles = 2000
	fileLines = 40
	small     = 3 // files
	mass      = 12
	readToken = "a-token-that-may-read"
)

// scene is a bot with Redis and default settings, and a repository on the
// GitHub stand-in that it has a warm mirror of.
type scene struct {
	*trial
	forgetest.Cast
	host    *forgetest.GitHub
	repo    *forgetest.GitHubRepo
	bot     *rig.Bot
	redis   *rig.Redis
	changes int
	started rig.Memory // before any event

	mu       sync.Mutex
	statuses map[string][]forgetest.GitHubStatus // by commit
}

// pull is a pull request, and what its status must come to.
type pull struct {
	number int
	branch string
	head   string
	file   int // the first that it changes
	gated  bool
	want   gate.Signal
}

// newStage returns a scene whose bot waits for start.
func newStage(b *trial) *scene {
	host := rig.StartGitHub(b, forgetest.GitHubOptions{Delay: delay, NoRateLimits: true, Senders: 16})
	tree := rig.Join(b.policy())
	for i := range treeFiles {
		tree[pathOf(i)] = source(i, 0, fileLines)
	}
	s := &scene{trial: b, Cast: host.Cast(), host: host, repo: host.NewGitHubRepo(b, tree), statuses: map[string][]forgetest.GitHubStatus{}}
	s.repo.OnStatus(func(status forgetest.GitHubStatus) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.statuses[status.Commit] = append(s.statuses[status.Commit], status)
	})
	s.redis, s.bot = rig.StartRedis(b, "--appendfsync", "everysec"), rig.NewBot(b, host)
	s.bot.Program = b.path
	return s
}

func (s *scene) start(env ...string) {
	s.bot.Start(append(env, s.redis.Env(), "HUMANGATE_API_TOKEN="+readToken)...)
}

// newScene starts the bot with env, and has it judge one gated pull request, which stays open.
func newScene(b *trial, env ...string) *scene {
	s := newStage(b)
	s.start(env...)
	s.quiet()
	s.started = s.bot.Memory()
	s.repo.Hook(b, s.bot.HookURL(s.host), false)
	s.settle(s.open(s.push(1, mass)))
	// The account of what has landed is opened once, with calls that are no event's.
	if b.hasCommand("verify") {
		verify := exec.Command(b.path, "verify", "--repo", s.repo.Ref().FullName())
		verify.Env = append(rig.Environ(), "HUMANGATE_PUBLIC_URL="+s.bot.URL, "HUMANGATE_API_TOKEN="+readToken)
		if said, err := verify.CombinedOutput(); err != nil {
			b.Fatalf("verify: %v: %s", err, said)
		}
	}
	return s
}

func pathOf(i int) string { return fmt.Sprintf("src/part%02d/file%04d.go", i/50, i) }

// source is a file, one line of which differs between versions.
func source(file, version, lines int) string {
	var text strings.Builder
	for line := range lines {
		if line == lines/2 {
			fmt.Fprintf(&text, "const version%d = %d\n", file, version)
		} else {
			fmt.Fprintf(&text, "var value%d_%d = compute(%[1]d, %[2]d)\n", file, line)
		}
	}
	return text.String()
}

// push makes n branches that each change so many files, no two alike.
func (s *scene) push(n, files int) []*pull {
	pulls, commits := make([]*pull, n), make([]forgetest.GitHubCommit, n)
	for i := range n {
		s.changes++
		commits[i] = forgetest.GitHubCommit{Branch: fmt.Sprint("change-", s.changes), Files: map[string]string{}}
		for f := range files {
			at := (s.changes*37 + f) % max(treeFiles, files)
			commits[i].Files[pathOf(at)] = source(at, s.changes, fileLines)
		}
		if pulls[i] = (&pull{branch: commits[i].Branch, file: s.changes * 37 % max(treeFiles, files), gated: files >= 10, want: gate.Success}); pulls[i].gated {
			pulls[i].want = gate.Failure
		}
	}
	for i, head := range s.repo.Import(s, s.Agent, commits...) {
		pulls[i].head = head
	}
	s.repo.SettleDeliveries()
	s.quiet()
	return pulls
}

// amend pushes another edit of one file to each pull request.
func (s *scene) amend(pulls []*pull) []*pull {
	s.changes++
	commits := lo.Map(pulls, func(p *pull, _ int) forgetest.GitHubCommit {
		return forgetest.GitHubCommit{Branch: p.branch, Files: map[string]string{pathOf(p.file): source(p.file, s.changes, fileLines)}}
	})
	for i, head := range s.repo.Import(s, s.Agent, commits...) {
		pulls[i].head = head
	}
	return pulls
}

// fill opens pull requests as fast as the machine allows, for a measurement that follows.
func (s *scene) fill(pulls []*pull) []*pull {
	s.host.SetDelay(delay / 5) // with none, jobs would share no requests to git
	defer s.host.SetDelay(delay)
	s.openAtOnce(pulls)
	s.settle(pulls)
	return pulls
}

func (s *scene) open(pulls []*pull) []*pull {
	for _, p := range pulls {
		p.number = s.repo.Open(s, s.Agent, p.branch, "main")
	}
	return pulls
}

// openAtOnce opens the pull requests, and only then sends their deliveries. It
// returns those once all are answered.
func (s *scene) openAtOnce(pulls []*pull) []forgetest.GitHubDelivery {
	stop := s.repo.HoldDeliveries(nil)
	s.open(pulls)
	stop()
	return s.release()
}

// release sends the deliveries that are held, and returns those about pull requests once all are answered.
func (s *scene) release() []forgetest.GitHubDelivery {
	before := slices.IndexFunc(s.repo.Deliveries(), func(d forgetest.GitHubDelivery) bool { return d.Fate == forgetest.GitHubHeld })
	s.repo.ReleaseDeliveries()
	s.repo.SettleDeliveries()
	return slices.DeleteFunc(s.repo.Deliveries()[before:], func(d forgetest.GitHubDelivery) bool { return d.Event != "pull_request" })
}

func (s *scene) approve(p *pull) {
	cards := s.cards(p)
	p.want = gate.Success
	s.repo.Comment(s, s.Maintainer, p.number, "/approve "+cards[0].Digest)
}

func (s *scene) cards(p *pull) (cards []gate.Marker) {
	for _, comment := range s.repo.Comments(s, p.number) {
		if marker, ok := gate.ReadMarker(comment.Body); ok && comment.Author.ID == s.Bot.ID {
			cards = append(cards, marker)
		}
	}
	return cards
}

func (s *scene) status(p *pull) (last forgetest.GitHubStatus) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if all := s.statuses[p.head]; len(all) > 0 {
		last = all[len(all)-1]
	}
	return last
}

// right reports whether the status and the card are what they must be. A
// second card, or a green that nobody has approved, fails the benchmark.
func (s *scene) right(p *pull) bool {
	s.mu.Lock()
	for _, status := range s.statuses[p.head] {
		if status.Signal == gate.Success && p.want != gate.Success {
			s.Errorf("#%d was wrongly green", p.number)
		}
	}
	s.mu.Unlock()
	if s.status(p).Signal != p.want {
		return false
	}
	cards := s.cards(p)
	if len(cards) > 1 || len(cards) == 1 && !p.gated {
		s.Fatalf("#%d has %d cards", p.number, len(cards))
	}
	return !p.gated || len(cards) == 1 && cards[0].Head == p.head && cards[0].State.Green() == (p.want == gate.Success)
}

// settle returns when all the pull requests had become right.
func (s *scene) settle(pulls []*pull) time.Time {
	deadline := time.Now().Add(5 * time.Minute)
	for _, p := range pulls {
		for !s.right(p) {
			if time.Now().After(deadline) {
				s.Fatalf("#%d is not right after five minutes: %+v", p.number, s.status(p))
			}
			time.Sleep(5 * time.Millisecond)
		}
	}
	settled := time.Now()
	s.quiet()
	for _, p := range pulls {
		if !s.right(p) {
			s.Errorf("#%d didn't stay right: %+v", p.number, s.status(p))
		}
	}
	return settled
}

// quiet waits until the bot has stopped calling, so that one measurement doesn't run into the next.
func (s *scene) quiet() {
	for last := -1; len(s.repo.Requests()) != last; time.Sleep(6 * delay) {
		last = len(s.repo.Requests())
	}
}

// calls counts the bot's API requests since the last reset, and those of them that write.
func (s *scene) calls() (all, writes float64) {
	for _, r := range s.repo.Requests() {
		if r.Git {
			continue
		}
		if all++; r.Method != http.MethodGet && !strings.HasSuffix(r.Route, "/access_tokens") && r.Route != forgetest.GitHubGraphQL {
			writes++
		}
	}
	return all, writes
}

// sent returns when the newest delivery of a kind of event was sent.
func (s *scene) sent(event, action string) (at time.Time) {
	for _, d := range s.repo.Deliveries() {
		if d.Event == event && d.Action == action && d.SentAt.After(at) {
			at = d.SentAt
		}
	}
	return at
}
