package main

import (
	"context"
	"os/signal"
	"syscall"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/setup"
	"humangate/config"
)

type setupCmd struct {
	Target string `arg:"" name:"REPO_URL" help:"The repository's web address; or github-app, to create the GitHub App."`

	Yes            bool `help:"Don't ask."`
	DryRun         bool `help:"Show the plan, and change nothing."`
	Undo           bool `help:"Remove the required check and the webhook." xor:"undo"`
	MergeAllowList bool `help:"On Gitea, let only the bot merge into the gated branches, and nobody push." xor:"undo"`

	Org    string `group:"github-app" placeholder:"NAME" help:"Organization that will own the App (default: you)."`
	Name   string `group:"github-app" placeholder:"NAME" help:"Name of the App (default: humangate- and a random ending)."`
	Dir    string `group:"github-app" default:"." placeholder:"DIR" help:"Folder for its key and settings (default: this one)."`
	Listen string `group:"github-app" default:"127.0.0.1:0" placeholder:"HOST:PORT" help:"Where to wait for the browser (default: a free port on 127.0.0.1)."`

	config.Forges
}

func (setupCmd) Help() string {
	return "Gives the bot access, creates the webhook, proves that it delivers, has the open pull requests judged, and only then requires the check. " +
		"It shows its plan first, keeps all other protection, and takes back what it did if it fails. " + wiringNeeds
}

func (c *setupCmd) Run(ctx context.Context, term *cli.Terminal) error {
	if c.Target == "github-app" {
		if c.DryRun || c.Undo || c.MergeAllowList {
			return cli.Usagef("--dry-run, --undo and --merge-allow-list are for a repository, not for github-app")
		}
		return setup.App(ctx, term, setup.AppOptions{GitHubURL: c.GitHub.URL, PublicURL: c.PublicURL, Org: c.Org, Name: c.Name, Dir: c.Dir, Listen: c.Listen})
	}
	if c.Org != "" || c.Name != "" {
		return cli.Usagef("--org and --name are for github-app, not for a repository")
	}
	// A closed terminal or pipe must not stop it half way.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()

	repo, err := openAsAdmin(ctx, term, &c.Forges, c.Target)
	if err != nil {
		return err
	}
	options := setup.Options{Yes: c.Yes, DryRun: c.DryRun, AllowList: c.MergeAllowList}
	if c.Undo {
		return setup.Undo(ctx, term, repo, options)
	}
	return setup.Run(ctx, term, repo, options)
}
