package github

import (
	"context"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	sdk "github.com/google/go-github/v66/github"
	"golang.org/x/sync/semaphore"
)

// trustFor is how long git is given a token that no API call has confirmed.
const trustFor = 5 * time.Second

// installationTokens keeps one installation's token alive. ghinstallation
// renews it by the clock; this adds renewal when GitHub rejects it.
type installationTokens struct {
	signer       *ghinstallation.AppsTransport
	installation int64
	// turn lets one caller at a time into ghinstallation, whose own lock ignores deadlines.
	turn *semaphore.Weighted

	mu     sync.Mutex
	source *ghinstallation.Transport // nil until needed, and after a rejection
	latest string
	lentAt time.Time // when git first got the token since it last worked
}

func newInstallationTokens(signer *ghinstallation.AppsTransport, installation int64) *installationTokens {
	return &installationTokens{signer: signer, installation: installation, turn: semaphore.NewWeighted(1)}
}

func (t *installationTokens) get(ctx context.Context) (string, error) {
	if err := t.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer t.turn.Release(1)
	source := t.currentSource()
	token, err := source.Token(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	if source == t.source { // else the token was rejected meanwhile, and latest is about a newer one
		t.latest = token
	}
	return token, err
}

func (t *installationTokens) currentSource() *ghinstallation.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.source == nil {
		signer := *t.signer // a renewal writes to it
		t.source = ghinstallation.NewFromAppsTransport(&signer, t.installation)
		t.source.InstallationTokenOptions = &sdk.InstallationTokenOptions{} // sends {}, not null
	}
	return t.source
}

func (t *installationTokens) worked() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lentAt = time.Time{}
}

func (t *installationTokens) replace(rejected string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if rejected == t.latest { // else another call has seen to it
		t.source, t.latest = nil, ""
	}
	return true
}

// lend notes that git gets the token, and reports whether it needs a test first.
// git's failures aren't seen here, so a revoked token would otherwise be handed
// out until some API call met it.
func (t *installationTokens) lend(now time.Time) (doubtful bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lentAt.IsZero() {
		t.lentAt = now
	}
	return now.Sub(t.lentAt) > trustFor
}
