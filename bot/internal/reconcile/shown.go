package reconcile

import (
	"context"

	"github.com/samber/lo"

	"humangate/bot/internal/comments"
	"humangate/forge"
	"humangate/gate"
)

// Shown returns what a look would publish for a record that has no twin: its status, and the
// sum by which its card is known. It writes nothing, and asks the forge only who the writers are.
func (r *Reconciler) Shown(ctx context.Context, repo forge.Repo, record gate.Record, hasCard bool) (status gate.Status, shows string, err error) {
	p := &r.publisher
	if record.State != "" {
		status = record.Status(p.links.Decide(repo, record.Pull.Number, lo.FromPtr(record.Gate).ID))
	}
	if !hasCard && record.Gate == nil {
		return status, "", nil
	}
	card := p.card(repo, record, 0)
	shows, err = card.Shows(ctx)
	return status, shows, err
}

// card returns a record's card, with nowhere to get its diff from.
func (p *publisher) card(repo forge.Repo, record gate.Record, redTwin int) comments.Card {
	view := gate.View{CanMerge: p.merger != nil, RedTwin: redTwin, Reserve: p.cardReserve, PageURL: p.links.Page(lo.FromPtr(record.Gate).ID)}
	if bases := record.Change.Bases; record.Gate != nil && len(bases) > 0 {
		view.DiffURL = p.forge.CompareURL(repo, bases[0], record.Pull.Head)
	}
	return comments.Card{Record: record, View: view, Writers: func(ctx context.Context) ([]gate.Member, error) {
		return p.people.RecentWriters(ctx, repo, record.Gate.Terms.Teams())
	}}
}
