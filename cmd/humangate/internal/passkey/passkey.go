// Package passkey is the operator's side of passkeys. It asks the running bot,
// which alone opens the store.
package passkey

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"humangate/bot"
	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/interrupt"
	"humangate/cmd/humangate/internal/operator"
	"humangate/config"
	"humangate/gate"
)

// Bot is the flags that say which bot to ask, and about which forge.
type Bot struct {
	Forge string `enum:",gitea,github" default:"" placeholder:"NAME" help:"gitea or github, if the bot serves both."`
	config.Forges
}

// forges loads the settings, and returns the forges that are meant.
func (b *Bot) forges() ([]operator.Forge, error) {
	if _, err := b.Load(); err != nil {
		return nil, cli.Usagef("%v", err)
	}
	meant := slices.DeleteFunc(operator.Forges(&b.Forges), func(f operator.Forge) bool { return b.Forge != "" && f.Name != b.Forge })
	if len(meant) == 0 {
		return nil, cli.Usagef("the settings name no %s; run this with the bot's own settings", b.Forge)
	}
	return meant, nil
}

func (b *Bot) ask(ctx context.Context, term *cli.Terminal, forge operator.Forge, what, login, id string) (bot.PasskeyAnswer, error) {
	client, err := operator.New(b.PublicURL, forge)
	if err != nil {
		return bot.PasskeyAnswer{}, cli.Usagef("%v", err)
	}
	q := bot.PasskeyQuestion{Login: strings.TrimPrefix(strings.TrimSpace(login), "@"), ID: strings.ToLower(strings.TrimSpace(id))}
	answer, err := operator.Ask[bot.PasskeyAnswer](ctx, client, "passkey-"+what, q)
	if answer.Warning != "" {
		term.Notef("Warning: %s.", gate.Visible(answer.Warning))
	}
	return answer, err
}

// askOne asks for a change. It never guesses the forge: one login on two forges may be two people.
func (b *Bot) askOne(ctx context.Context, term *cli.Terminal, what, login, id string) (bot.PasskeyAnswer, error) {
	forges, err := b.forges()
	if err != nil {
		return bot.PasskeyAnswer{}, err
	} else if len(forges) > 1 {
		return bot.PasskeyAnswer{}, cli.Usagef("the bot serves two forges; add --forge gitea or --forge github")
	}
	if err := interrupt.Sending(ctx, "the bot may have acted on it: run it again to be sure"); err != nil {
		return bot.PasskeyAnswer{}, err
	}
	return b.ask(ctx, term, forges[0], what, login, id)
}

// Invite prints a link, and nothing else, as its result.
func (b *Bot) Invite(ctx context.Context, term *cli.Terminal, login string) error {
	answer, err := b.askOne(ctx, term, "invite", login, "")
	if err != nil {
		return err
	}
	term.Println(gate.Visible(answer.Link))
	term.Notef("Give this link to %s, by a way that no agent reads. It works once, until %s, and only with their own sign-in.", login, minute(answer.Until))
	return nil
}

// List prints the passkeys of login, or of everybody if that is empty.
func (b *Bot) List(ctx context.Context, term *cli.Terminal, login string, asJSON bool) error {
	forges, err := b.forges()
	if err != nil {
		return err
	}
	all := []bot.Passkey{}
	for _, forge := range forges {
		answer, err := b.ask(ctx, term, forge, "list", login, "")
		if err != nil {
			return err
		}
		all = append(all, answer.Passkeys...)
	}
	if asJSON {
		return term.JSON(all)
	} else if len(all) == 0 {
		term.Println("No passkeys. To enrol one: humangate passkey invite LOGIN")
		return nil
	}
	var rows [][]string
	for _, p := range all {
		rows = append(rows, []string{gate.Visible(p.Forge), gate.Visible(p.Login), gate.Visible(p.ID), minute(p.EnrolledAt), minute(p.UsedAt), gate.Visible(p.Name)})
	}
	term.Table([]string{"FORGE", "LOGIN", "ID", "ENROLLED", "LAST USED", "NAME"}, rows)
	return nil
}

// Revoke fails if it found nothing to revoke, so that a typing error doesn't pass for success.
func (b *Bot) Revoke(ctx context.Context, term *cli.Terminal, login, id string) error {
	answer, err := b.askOne(ctx, term, "revoke", login, id)
	if err != nil {
		return err
	} else if len(answer.Passkeys) == 0 && !answer.Uninvited {
		return fmt.Errorf("nothing was revoked: %s has no such passkey; see humangate passkey list", login)
	}
	for _, p := range answer.Passkeys {
		term.Println(gate.Visible(fmt.Sprintf("Revoked passkey %s (%s) of %s.", p.ID, p.Name, p.Login)))
	}
	if answer.Uninvited {
		term.Println("Revoked the unused link.")
	}
	return nil
}

func minute(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}
