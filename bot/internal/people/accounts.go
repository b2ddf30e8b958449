package people

import (
	"cmp"
	"context"
	"errors"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// mostReposAsked bounds what a mistyped login costs.
const mostReposAsked = 20

// Account returns a person as the forge names them now: by id, or by login if who
// has none. It is [forge.ErrNotFound] if there is no such person.
func (d *Directory) Account(ctx context.Context, who gate.Person) (gate.Person, error) {
	accounts, ok := d.forge.(forge.Accounts)
	if !ok {
		return gate.Person{}, errors.ErrUnsupported
	}
	found, err := accounts.Account(ctx, who)
	if who.ID != 0 || !errors.Is(err, forge.ErrNotFound) {
		return found, err
	}
	// An account that is hidden from the bot still shows where it may write.
	name := d.source.Forge.Name()
	repos, listErr := records.Repos.Range(ctx, d.store, store.Span{After: name + "/", Before: name + "0", Limit: mostReposAsked})
	if listErr != nil {
		return gate.Person{}, listErr
	}
	for _, repo := range repos {
		if m, err := d.forge.Member(ctx, repo.Value.Repo, who); err == nil && m.Role >= gate.RoleWrite {
			return m.Person, nil
		}
	}
	return gate.Person{}, cmp.Or(ctx.Err(), err)
}
