package main

import (
	"context"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/passkey"
)

type passkeyCmd struct {
	Invite passkeyInviteCmd `cmd:"" help:"Print a one-time link with which a person enrols a passkey."`
	List   passkeyListCmd   `cmd:"" help:"List passkeys."`
	Revoke passkeyRevokeCmd `cmd:"" help:"Revoke one of a person's passkeys, or all of them and their link."`
}

type passkeyInviteCmd struct {
	Login string `arg:"" help:"The person's login on the forge."`
	passkey.Bot
}

func (c *passkeyInviteCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return c.Invite(ctx, term, c.Login)
}

type passkeyListCmd struct {
	Login string `arg:"" optional:"" help:"Only this person's."`
	JSON  bool   `help:"Print JSON."`
	passkey.Bot
}

func (c *passkeyListCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return c.List(ctx, term, c.Login, c.JSON)
}

type passkeyRevokeCmd struct {
	Login string `arg:"" help:"The person's login, as the list has it."`
	ID    string `arg:"" optional:"" help:"Only this passkey."`
	passkey.Bot
}

func (c *passkeyRevokeCmd) Run(ctx context.Context, term *cli.Terminal) error {
	return c.Revoke(ctx, term, c.Login, c.ID)
}
