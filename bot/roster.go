package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jellydator/ttlcache/v3"
	"golang.org/x/sync/singleflight"

	"humangate/forge"
	"humangate/gate"
)

// rosters remembers who has write access, so that a card can say when nobody
// could approve. No approval rests on it.
type rosters struct {
	recent *ttlcache.Cache[string, []gate.Member]
	asking singleflight.Group
}

// newRosters forgets by the next sweep, so that the sweep corrects a card's warning.
func newRosters(sweep time.Duration) *rosters {
	return &rosters{recent: ttlcache.New(ttlcache.WithCapacity[string, []gate.Member](256), ttlcache.WithDisableTouchOnHit[string, []gate.Member](),
		ttlcache.WithTTL[string, []gate.Member](min(max(sweep, time.Second), 5*time.Minute)))}
}

// roster returns the repository's writers, with which of teams each is in.
func (s *site) roster(ctx context.Context, repo forge.Repo, teams []string) ([]gate.Member, error) {
	r := s.rosters
	key := fmt.Sprint(repo.ID, " ", strings.Join(teams, " "))
	if known := r.recent.Get(key); known != nil {
		return known.Value(), nil
	}
	writers, err, _ := r.asking.Do(key, func() (any, error) {
		writers, err := s.askRoster(ctx, repo, teams)
		if err == nil {
			r.recent.Set(key, writers, ttlcache.DefaultTTL)
		}
		return writers, err
	})
	return writers.([]gate.Member), err
}

func (s *site) askRoster(ctx context.Context, repo forge.Repo, teams []string) ([]gate.Member, error) {
	writers, err := s.forge.Writers(ctx, repo)
	if errors.Is(err, forge.ErrForbidden) {
		return nil, nil // the card then makes no claim either way
	} else if err != nil {
		return nil, fmt.Errorf("listing the writers: %w", err)
	}
	writers = slices.DeleteFunc(append([]gate.Member{}, writers...), func(m gate.Member) bool { return m.ID == s.selfID.Load() })
	for _, team := range teams {
		members, err := s.forge.Team(ctx, repo, team)
		if err != nil && !errors.Is(err, forge.ErrForbidden) {
			return nil, fmt.Errorf("listing the team %s: %w", team, err)
		}
		in := map[int64]bool{}
		for _, member := range members {
			in[member.ID] = true
		}
		for i, writer := range writers {
			if err != nil {
				writers[i].TeamsHidden = append(writer.TeamsHidden, team)
			} else if in[writer.ID] {
				writers[i].Teams = append(writer.Teams, team)
			}
		}
	}
	return writers, nil
}
