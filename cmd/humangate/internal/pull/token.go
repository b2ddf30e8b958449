package pull

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"humangate/internal/child"
)

// token returns the user's token for s, and where it came from. GitHub's own
// tokens go to no other kind of forge.
func (s server) token(ctx context.Context, getenv func(string) string) (token, source string, err error) {
	var names []string
	if !s.assumed {
		names = append(names, "HUMANGATE_TOKEN")
	}
	if s.kind.ghTokens {
		names = append(names, "GH_TOKEN", "GITHUB_TOKEN")
	}
	for _, name := range names {
		if token := strings.TrimSpace(getenv(name)); token != "" {
			return token, name, nil
		}
	}
	if !s.kind.ghTokens {
		return "", "", fmt.Errorf("there is no token for %[1]s; make one at %[1]s/user/settings/applications and set HUMANGATE_TOKEN", s.url())
	}
	_, host, _ := strings.Cut(s.origin, "://")
	out, err := child.Output(ctx, exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host))
	if token = strings.TrimSpace(out); err == nil && token != "" {
		return token, "`gh auth token`", nil
	}
	if s.assumed {
		return "", "", errors.New("there is no token for github.com; set GH_TOKEN or run `gh auth login`. HUMANGATE_TOKEN goes there only if HUMANGATE_GITHUB_URL or the checkout's remote names it. For a Gitea, set HUMANGATE_GITEA_URL")
	}
	return "", "", fmt.Errorf("there is no token for %s; set HUMANGATE_TOKEN or GH_TOKEN, or run `gh auth login`", s.url())
}
