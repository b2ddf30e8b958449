package pull

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/forge"
	"humangate/gate"
)

// Forge is all that the user can see on one forge. It is safe for concurrent use.
type Forge struct {
	finder *finder
	client *client
	user   account
}

// WithForge calls use with the forge that OWNER/NAME#N would be on. repo may be zero.
func WithForge(ctx context.Context, term *cli.Terminal, repo forge.Repo, use func(*Forge) error) error {
	return withFinder(ctx, term, func(f *finder) error {
		s, err := f.home(repo, os.Getenv)
		if err != nil {
			return err
		}
		c, err := connect(ctx, s)
		if err != nil {
			return err
		}
		user, err := c.user(ctx)
		if err != nil {
			return err
		}
		return use(&Forge{f, c, user})
	})
}

// URL returns the forge's address.
func (f *Forge) URL() string { return f.client.server.url() }

// User returns whose the token is. It is zero if the token can't tell.
func (f *Forge) User() gate.Person {
	return gate.Person{ID: f.user.ID, Login: f.user.Login, Bot: f.user.Type == "Bot"}
}

// Listed is an open pull request, as its repository's list has it.
type Listed struct {
	*Request
	Title string // the author's words, on one line

	pull gate.Pull
}

// Open returns a repository's open pull requests.
func (f *Forge) Open(ctx context.Context, repo forge.Repo) ([]Listed, error) {
	pulls, err := f.client.openPulls(ctx, repo, "")
	pulls = lo.UniqBy(pulls, func(p opened) int { return p.Number }) // a new one moves the others to later pages
	return lo.Map(pulls, func(p opened, _ int) Listed {
		return Listed{f.finder.request(f.client, repo, p.Number), strings.Join(strings.Fields(p.Title), " "),
			gate.Pull{Number: p.Number, Author: p.User, Head: p.Head.SHA, Target: cmp.Or(p.Stack.Base.Ref, p.Base.Ref), Draft: p.Draft}}
	}), f.client.advise(err)
}

// Glance is a verdict, and what its card's marker says of a gate that waits.
type Glance struct {
	Verdict
	Record   gate.Record // as from [gate.ReadWaiting]; zero unless Marker.State is Waiting
	Complete bool        // Record says whose votes are needed
}

// cardLag is how long a list waits for a card, which the bot writes just after its status.
const cardLag = 3 * time.Second

// Glance reads the verdict in one call, or in two unless the status says that no gate
// is open. It goes by the list's word for the head, so decide nothing by it.
func (l Listed) Glance(ctx context.Context) (g Glance, err error) {
	if g, err = l.glance(ctx); err != nil || !g.Unreadable() {
		return g, l.client.advise(err)
	}
	err = poll(ctx, time.Now().Add(cardLag), time.Second, func() (done bool, err error) {
		if _, l.pull, err = l.client.Pull(ctx, l.repo, l.number); err == nil {
			g, err = l.glance(ctx)
		}
		return !g.Unreadable(), err
	})
	return g, l.client.advise(err)
}

// Unreadable reports whether a gate may wait, though no card that counts shows one. Doubt says why.
func (g Glance) Unreadable() bool {
	return g.Doubt != "" && g.Marker.State == "" && (g.Status.Signal == gate.Failure || g.Status.Signal == gate.Success)
}

func (l Listed) glance(ctx context.Context) (g Glance, err error) {
	v := Verdict{Repo: l.repo, Pull: l.pull, Context: gate.Context(l.pull.Target, l.repo.DefaultBranch)}
	shown, err := l.client.Status(ctx, l.repo, v.Pull.Head, v.Context)
	if err != nil {
		return g, err
	}
	v.Status = shown.Status
	if g.Verdict = v.judge(shown.By, nil); g.State == gate.Clear || g.State == Failed || g.Bot.ID == 0 {
		return g, nil
	}
	comments, err := l.client.Comments(ctx, l.repo, l.number)
	if err != nil {
		return g, err
	}
	if g.Verdict = v.judge(shown.By, comments); g.Marker.State == gate.Waiting {
		card, _ := lo.Find(comments, func(c forge.Comment) bool { return c.Author.ID == g.Bot.ID && gate.LooksLikeCard(c.Body) })
		g.Record, g.Complete = gate.ReadWaiting(card.Body, v.Pull)
		if g.Record.Gate.OpenedAt.IsZero() { // an earlier release's card: its gate is no younger than its status
			g.Record.Gate.OpenedAt = shown.Created
		}
	}
	return g, nil
}
