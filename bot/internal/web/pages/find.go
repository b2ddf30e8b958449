package pages

import (
	"context"
	"errors"
	"net/http"

	"golang.org/x/sync/errgroup"

	"humangate/bot/internal/records"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/store"
)

var errNoGate = refuse(http.StatusNotFound, "No such gate", "There is no such gate, or you can't read its repository.")

// findGate returns the gate that the route names. One that the visitor can't
// read looks like one that doesn't exist. If the forge can't say whether they
// can, it returns the error and the gate, of which nothing may then be shown.
func findGate(r *request, s store.Store, forges map[string]Forge) (*shownGate, error) {
	lookup, cancel := context.WithTimeout(r.ctx, lookupTimeout)
	defer cancel()
	return findGateByID(lookup, r, s, forges, r.Param("id"))
}

// findGateByID is [findGate] for any gate. The forge is asked until lookup ends.
func findGateByID(lookup context.Context, r *request, s store.Store, forges map[string]Forge, gateID string) (*shownGate, error) {
	if !records.IsGateID(gateID) {
		return nil, errNoGate
	}
	stored, err := records.GateByID(gateID).Load(r.ctx, s)
	if err != nil {
		return nil, err
	}
	id := stored.Value.PullID
	repo, ok, err := readable(lookup, s, forges, r.visitor, id.RepoID)
	switch {
	case errors.Is(err, signin.ErrSignedOut):
		return nil, err
	case err == nil && !ok:
		return nil, errNoGate
	}
	g := &shownGate{place: records.Place{PullID: id, Repository: repo.FullName()}, repo: repo, forge: forges[id.Forge]}
	g.take(stored)
	return g, err
}

// findGates visits, concurrently, those of ids that [findGate] would return, each with its index.
// sure is false where the forge couldn't say whether the visitor can read the gate.
func findGates(r *request, s store.Store, forges map[string]Forge, ids []string, visit func(i int, g *shownGate, sure bool) error) error {
	lookup, cancel := context.WithTimeout(r.ctx, lookupTimeout)
	defer cancel()
	var all errgroup.Group
	all.SetLimit(lookupsAtOnce)
	for i, id := range ids {
		all.Go(func() error {
			g, err := findGateByID(lookup, r, s, forges, id)
			switch {
			case errors.Is(err, errNoGate):
				return nil
			case g == nil:
				return err
			case err != nil:
				r.warn("the forge didn't say who can read a repository", err)
			}
			return visit(i, g, err == nil)
		})
	}
	return all.Wait()
}
