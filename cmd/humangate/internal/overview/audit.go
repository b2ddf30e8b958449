package overview

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"humangate/cmd/humangate/internal/botapi"
	"humangate/cmd/humangate/internal/cli"
)

// Audit shows up to limit events, of one pull request if pr names one. From only, it takes the gate, types and actor.
func Audit(ctx context.Context, term *cli.Terminal, o *Options, pr PullName, only botapi.Filter, limit int) error {
	if pr.number != 0 && pr.repo == "" && o.Repo == "" {
		return cli.Usagef("--pr needs --repo, or write it as OWNER/NAME#N")
	}
	bot, filter, err := o.open()
	if err != nil {
		return err
	}
	if pr.repo != "" && filter.Repo != "" && !strings.EqualFold(pr.repo, filter.Repo) {
		return cli.Usagef("--pr is in %s, and --repo is %s; leave --repo out", pr.repo, filter.Repo)
	}
	filter.Repo = cmp.Or(filter.Repo, pr.repo)
	filter.Number, filter.GateID, filter.Types, filter.Actor = pr.number, only.GateID, only.Types, only.Actor
	events, more, err := bot.Audit(ctx, filter, limit)
	if err != nil {
		return err
	}
	header := []string{"TIME", "PULL REQUEST", "EVENT", "BY", "HASH", "WHY"}
	return listing[botapi.Event]{header, eventRow, "No event matches."}.show(term, events, more, o.JSON)
}

func eventRow(e botapi.Event) []string {
	by, what := e.Source, string(e.Type)
	if e.Actor != nil {
		by = e.Actor.Login
	}
	if len(e.Assertion) > 0 {
		what += " (passkey)"
	}
	if e.Read != nil {
		what += fmt.Sprintf(" (%d of %s read)", e.Read.Marked, cli.Count(e.Read.Of, "file"))
	}
	if len(e.Rules) > 0 {
		what += " (" + strings.Join(e.Rules, ", ") + ")"
	}
	// A column of eight, so that nobody takes it for a digest.
	hash := e.Hash[:min(8, len(e.Hash))]
	return []string{e.At.Local().Format(time.DateTime), cmp.Or(pullName(e.Place), "-"), what, cmp.Or(by, "-"), cmp.Or(hash, "-"), brief(e.Why)}
}
