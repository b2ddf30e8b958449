package live

import (
	"context"
	"errors"

	"humangate/forge"
)

// TitledPull is [Source.Pull] with the title, which is empty if the forge tells none.
func (s *Source) TitledPull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, forge.TitledPull, error) {
	live, pull, err := s.askForPull(ctx, repo, number)
	if errors.Is(err, forge.ErrNotFound) {
		if moved, lookup := s.Forge.Repo(ctx, repo); lookup == nil && moved != repo {
			live, pull, err = s.askForPull(ctx, moved, number)
		}
	}
	if err != nil {
		return repo, pull, err
	}
	return live, pull, nil
}

func (s *Source) askForPull(ctx context.Context, repo forge.Repo, number int) (forge.Repo, forge.TitledPull, error) {
	if titles, ok := s.Forge.(forge.Titles); ok {
		return titles.TitledPull(ctx, repo, number)
	}
	live, pull, err := s.Forge.Pull(ctx, repo, number)
	return live, forge.TitledPull{Pull: pull}, err
}
