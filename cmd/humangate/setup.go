package main

import (
	"context"

	"humangate/cmd/humangate/internal/admin"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/setup"
	"humangate/config"
)

type setupCmd struct {
	Target string `arg:"" name:"REPO_URL" help:"The repository's web address; or github-app, to create the GitHub App."`

	setup.Options
	setup.AppOptions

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
		return setup.App(ctx, term, c.GitHub.URL, c.PublicURL, c.AppOptions)
	}
	if c.Org != "" || c.Name != "" {
		return cli.Usagef("--org and --name are for github-app, not for a repository")
	}
	ctx = admin.Patient(ctx, term, admin.LongestLimit)
	repo, err := openAsAdmin(ctx, term, &c.Forges, c.Target)
	if err != nil {
		return err
	}
	if c.Undo {
		return setup.Undo(ctx, term, repo, c.Options)
	}
	return setup.Run(ctx, term, repo, c.Options)
}
