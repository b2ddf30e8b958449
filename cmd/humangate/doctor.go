package main

import (
	"context"
	"os"

	"humangate/cmd/humangate/internal/admin"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/doctor"
	"humangate/config"
)

type doctorCmd struct {
	Target string `arg:"" name:"REPO_URL" help:"The repository's web address."`
	JSON   bool   `help:"Print JSON."`

	config.Forges
}

const wiringNeeds = "It needs an admin's token in HUMANGATE_TOKEN, and the running bot's own settings."

func (doctorCmd) Help() string {
	return "Checks the bot, the store, the rights, delivery, the policy and the protection, and gives the fix for each failure. " +
		"Exits 0 if the gate works, enforced or advisory only, and 1 if it doesn't. " + wiringNeeds
}

func (c *doctorCmd) Run(ctx context.Context, term *cli.Terminal) error {
	ctx = admin.Patient(ctx, term, admin.LongestLimit)
	repo, err := openAsAdmin(ctx, term, &c.Forges, c.Target)
	if err != nil {
		return err
	}
	return doctor.Run(ctx, term, repo, c.JSON)
}

// openAsAdmin is how setup and doctor both begin.
func openAsAdmin(ctx context.Context, term *cli.Terminal, settings *config.Forges, address string) (*admin.Repo, error) {
	warnings, err := settings.Load()
	if err != nil {
		return nil, cli.Usagef("%v", err)
	}
	for _, warning := range warnings {
		term.Notef("Warning: %s.", warning)
	}
	token := config.NewSecret(os.Getenv("HUMANGATE_TOKEN"))
	if !token.IsSet() {
		return nil, cli.Usagef("HUMANGATE_TOKEN is not set; set it to a token of one of the repository's admins")
	}
	return admin.Open(ctx, settings, token, address)
}
