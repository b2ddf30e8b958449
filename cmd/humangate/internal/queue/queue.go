// Package queue is "humangate review": it finds the gates that wait for a person,
// across repositories and by their forge token alone, and walks through them.
//
// Cards decide only what is listed. What is read comes from git, and whether an
// answer counts is the bot's to say, for each gate by itself.
package queue

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
	"humangate/forge"
)

// Options are the flags of "humangate review", as a kong grammar to embed.
type Options struct {
	Repo *string `short:"R" placeholder:"OWNER/NAME" help:"Only this repository."`
	JSON bool    `help:"Print the list as JSON, and ask nothing."`

	review.ReadingOptions
}

// Review lists the gates that wait for the user, and at a terminal asks about each.
func Review(ctx context.Context, term *cli.Terminal, o Options) error {
	var only forge.Repo
	if o.Repo != nil {
		var ok bool
		if only, ok = pull.ParseRepo(*o.Repo); !ok {
			return cli.Usagef("--repo is %q; write it as owner/name", *o.Repo)
		}
	}
	asks := term.Interactive() && !o.JSON
	return pull.WithForge(ctx, term, only, func(f *pull.Forge) error {
		if asks {
			term.Notef("Looking for gates on %s...", f.URL())
		}
		found, err := search(ctx, f, only)
		if err != nil {
			return err
		}
		found.warn(term)
		if o.JSON {
			return term.JSON(asJSON(found.gates))
		}
		found.list(term)
		if !asks || len(found.gates) == 0 {
			return nil
		}
		w := walk{term: term, options: o.ReadingOptions, left: found.gates}
		err = w.run(ctx)
		if ctx.Err() == nil {
			w.summary.show(term, len(w.left), len(found.unread))
		}
		if err == nil && w.summary.failed() {
			return cli.ExitFailed
		}
		return err
	})
}
