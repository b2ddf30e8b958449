package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"humangate/bot/internal/records"
	"humangate/forge"
	"humangate/gate"
)

// forgePatience leaves time to answer from the store while the forge hangs.
const forgePatience = 10 * time.Second

// holders is who is meant by a login.
type holders struct {
	rings   []records.Keyring // under their logins of today
	named   records.Account   // who has the login; without an id if nobody is known to
	former  []records.Keyring // of those who had it before, and have another now
	unasked error             // why the forge didn't say, so that the last known logins had to do
}

func (h holders) warning() string {
	switch {
	case h.unasked != nil:
		return fmt.Sprintf("the forge didn't answer (%v), so an account that was renamed goes by its last known login", h.unasked)
	case len(h.former) > 0:
		return fmt.Sprintf("%s is another account's login now; the passkeys of the account that had it are under %s", h.named.Login, h.former[0].Account.Login)
	}
	return ""
}

// holders finds the passkeys of a login, or of everybody if that is empty. A login
// means the account that has it today. While nobody does, it means the account that
// last used a passkey under it. A deleted account keeps its last login.
func (p Passkeys) holders(ctx context.Context, login string) (h holders, err error) {
	if h.rings, err = p.Keys.All(ctx, p.Forge); err != nil {
		return h, err
	}
	ctx, cancel := context.WithTimeout(ctx, forgePatience)
	defer cancel()
	if login == "" {
		h.unasked = p.updateLogins(ctx, h.rings)
		return h, nil
	}
	h.named = records.Account{Forge: p.Forge, Person: gate.Person{Login: login}}
	h.unasked = p.update(ctx, &h.named)
	other := func(ring records.Keyring, _ int) bool {
		return ring.Account.ID != h.named.ID && !strings.EqualFold(ring.Account.Login, login)
	}
	h.rings = lo.Reject(h.rings, other)
	if h.unasked = cmp.Or(h.unasked, p.updateLogins(ctx, h.rings)); h.named.ID != 0 {
		h.former, h.rings = lo.FilterReject(h.rings, other)
	}
	return h, nil
}

// updateLogins is update for each ring's account, side by side.
func (p Passkeys) updateLogins(ctx context.Context, rings []records.Keyring) error {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range rings {
		group.Go(func() error { return p.update(ctx, &rings[i].Account) })
	}
	return group.Wait()
}

// update gives who the id and the login that the forge has for them, if it knows them.
func (p Passkeys) update(ctx context.Context, who *records.Account) error {
	found, err := p.People.Account(ctx, who.Person)
	if err == nil {
		who.ID, who.Login = found.ID, found.Login
	} else if !errors.Is(err, forge.ErrNotFound) {
		return err
	}
	return nil
}
