package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"humangate/forge/forgetest"
	"humangate/gate"
)

// OnStandIn is [OnBoth] for a story that turns on nothing particular to a forge.
// Gitea costs several times as much, so it joins in only if HUMANGATE_TEST_BOTH_FORGES is set.
func OnStandIn(t *testing.T, story func(t *testing.T, host forgetest.Host)) {
	t.Helper()
	if os.Getenv("HUMANGATE_TEST_BOTH_FORGES") != "" {
		OnBoth(t, story)
		return
	}
	story(t, GitHub(t))
}

// PolicyFile returns the files of a repository that has these lines as its policy.
func PolicyFile(lines ...string) map[string]string {
	return map[string]string{string(gate.PolicyPath): strings.Join(lines, "\n") + "\n"}
}

// SetPolicy has the admin commit a policy straight to main.
func (s *Story) SetPolicy(lines ...string) {
	s.t.Helper()
	s.Advance("main", PolicyFile(lines...))
}

// WaitWords waits until the card shows a state and has all of words.
func (p *Pull) WaitWords(state string, words ...string) Card {
	p.t.Helper()
	return p.WaitCard(fmt.Sprintf("in state %s with %q", state, words), func(card Card) bool {
		return card.State == state && !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(card.Body, word) })
	})
}

// Rejudge returns once the bot has looked at the pull request afresh, so that a
// test can say that nothing changed. It uses up one of the reader's replies.
func (p *Pull) Rejudge() {
	p.t.Helper()
	p.Refused(p.story.Reader, "/deny")
}

// Keeps fails the test unless a fresh look leaves the gate as card shows it.
func (p *Pull) Keeps(card Card) {
	p.t.Helper()
	p.Rejudge()
	if now := p.Cards(); len(now) != 1 || now[0].State != card.State || now[0].Digest != card.Digest {
		p.t.Fatalf("the gate %s is no longer %s\n%s", card.Digest, card.State, p.describe())
	}
}

// NeverGreen fails the test if the live head has ever had a success.
func (p *Pull) NeverGreen() {
	p.t.Helper()
	for _, status := range p.story.Repo.Statuses(p.t, p.Head()) {
		if status.Signal == gate.Success {
			p.t.Fatalf("the head was green\n%s", p.describe())
		}
	}
}

// Classifier is a classifier on loopback, whose answers the test chooses.
type Classifier struct {
	url string

	mu        sync.Mutex
	answers   []http.HandlerFunc
	questions []Question
}

// Question is what a classifier is asked.
type Question struct {
	Repository string   `json:"repository"`
	Number     int      `json:"number"`
	DiffSHA256 string   `json:"diff_sha256"`
	Files      []string `json:"files"`
	Patch      string   `json:"patch"`
}

// StartClassifier starts one that has nothing against any change.
func StartClassifier(t testing.TB) *Classifier {
	t.Helper()
	c := &Classifier{}
	c.Answer(Respond(http.StatusOK, `{"escalate": false}`))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var q Question
		if err := json.NewDecoder(r.Body).Decode(&q); err != nil || r.Method != http.MethodPost {
			t.Errorf("the classifier got a %s that is no question: %v", r.Method, err)
		}
		c.take(q)(w, r)
	}))
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *Classifier) take(q Question) http.HandlerFunc {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer := c.answers[0]
	if c.questions = append(c.questions, q); len(c.answers) > 1 {
		c.answers = c.answers[1:]
	}
	return answer
}

// Env returns the variable that makes a bot ask this classifier.
func (c *Classifier) Env() string { return "HUMANGATE_CLASSIFIER_URL=" + c.url }

// Answer sets the answers to the next questions. The last one is repeated.
func (c *Classifier) Answer(answers ...http.HandlerFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers = answers
}

// Questions returns all that it has been asked, oldest first.
func (c *Classifier) Questions() []Question {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.questions)
}

// Respond returns a classifier's answer.
func Respond(code int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		_, _ = w.Write([]byte(body)) // the bot hangs up on an answer that is too long
	}
}
