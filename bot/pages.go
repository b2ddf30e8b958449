package bot

import (
	"context"
	"errors"
	"fmt"

	"github.com/labstack/echo/v4"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/signin"
	"humangate/bot/internal/web/pages"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// mountPages adds the pages, if people can sign in with any forge, and the
// operator's routes for passkeys.
func (b *bot) mountPages(e *echo.Echo) error {
	c := b.settings
	p := &pages.Pages{PublicURL: c.PublicURL, Store: b.store, Sessions: signin.Sessions{Store: b.store},
		Keys: passkeys.New(b.store, c.PublicURL), Forges: map[string]pages.Forge{}, Log: b.log}
	for _, provider := range []*signin.Provider{signin.GitHub(c.GitHub, c.PublicURL), signin.Gitea(c.Gitea, c.PublicURL)} {
		s := b.sites[provider.Name]
		if s == nil {
			continue
		}
		passkeyDesk{s, p.Keys}.mount(e)
		if s.pages != "" {
			p.Sessions.Providers = append(p.Sessions.Providers, provider)
			p.Forges[provider.Name] = pageSite{Site: s.forge, s: s, scopeless: provider.Name == "github" && c.GitHub.AppID == 0}
		}
	}
	if len(p.Forges) == 0 {
		return nil
	}
	if err := p.Mount(e); err != nil {
		return fmt.Errorf("the pages at HUMANGATE_PUBLIC_URL: %w", err)
	}
	return nil
}

// pageSite is a site as the pages use it.
type pageSite struct {
	forge.Site
	s *site
	// scopeless is set where people's tokens show them no private repository:
	// with a GitHub OAuth app. The bot then asks for their role.
	scopeless bool
}

func (p pageSite) CanRead(ctx context.Context, v *signin.Visitor, repo forge.Repo) (bool, error) {
	if ok, err := v.CanRead(ctx, p.s.repoID(repo)); ok || err != nil || !p.scopeless {
		return ok, err
	}
	// By id first, since the stored name may be another repository's by now.
	repo, err := p.s.forge.Repo(ctx, repo)
	if errors.Is(err, forge.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	m, err := p.s.forge.Member(ctx, repo, v.Person)
	return err == nil && m.Role >= gate.RoleRead, err
}

func (p pageSite) Member(ctx context.Context, repo forge.Repo, who gate.Person, teams []string) (gate.Member, error) {
	m, err := p.s.forge.Member(ctx, repo, who)
	m.Bot = m.Bot || m.ID == p.s.selfID.Load()
	if err == nil && m.Role >= gate.RoleWrite {
		err = p.s.completeMember(ctx, repo, &m, teams)
	}
	return m, err
}

func (p pageSite) Policy(ctx context.Context, repo forge.Repo) (gate.Policy, error) {
	_, policy, err := p.s.lastPolicy(ctx, p.s.repoID(repo))
	return policy, err
}

func (p pageSite) Patch(ctx context.Context, repo forge.Repo, head string, files []gate.File, limit int) (git.Patch, error) {
	mirror, err := p.s.fetch(ctx, repo, []string{head}, nil)
	if err != nil {
		return git.Patch{}, err
	}
	defer mirror.Release()
	return mirror.Patch(ctx, gate.Change{Files: files}, limit)
}
