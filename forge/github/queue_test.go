package github_test

import (
	"testing"

	"humangate/forge"
	"humangate/forge/forgetest"
)

func TestAnEmptyRepositoryHasNoGroups(t *testing.T) {
	t.Parallel()
	host, err := forgetest.StartGitHub(forgetest.GitHubOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(host.Close)
	if groups, err := host.Adapter().(forge.Queuer).Groups(t.Context(), host.NewEmptyRepo(t).Ref()); err != nil || len(groups) > 0 {
		t.Errorf("got %v and %v", groups, err)
	}
}
