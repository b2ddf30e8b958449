package forgetest

import (
	"testing"

	"humangate/forge"
)

func conformTitles(t *testing.T, s *scene) {
	n, _ := s.open(t, "topic")
	_, pull, err := s.forge.Pull(t.Context(), s.repo.Ref(), n)
	noError(t, err)
	_, titled, err := s.forge.(forge.Titles).TitledPull(t.Context(), s.repo.Ref(), n)
	noError(t, err)
	wantSame(t, "the pull request", titled.Pull, pull)
	wantSame(t, "it has a title", titled.Title != "", true)
}
