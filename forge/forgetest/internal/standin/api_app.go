package standin

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"time"
)

const newToken = "POST /app/installations/{installation_id}/access_tokens"

func appRoutes() []route {
	app := access{app: true}
	return []route{
		{"GET /app", app, func(c *call) (reply, error) { return ok(c.s.appJSON(AppID, appSlug)) }},
		{"GET /app/installations", app, listInstallations},
		{newToken, app, createToken},
		{"GET " + repoPath + "/installation", app, repoInstallation},
		{"GET /installation/repositories", access{}, listInstalled},
	}
}

func (s *Server) installationByID(id int64) *installation {
	at, found := slices.BinarySearchFunc(s.installations, id, func(in *installation, id int64) int { return cmp.Compare(in.id, id) })
	if !found {
		return nil
	}
	return s.installations[at]
}

func listInstallations(c *call) (reply, error) {
	return ok(page(c, c.s.installations, c.s.installationJSON))
}

func repoInstallation(c *call) (reply, error) {
	if in := c.repo.installation(); in != nil {
		return ok(c.s.installationJSON(in))
	}
	return reply{}, errNotFound
}

func createToken(c *call) (reply, error) {
	in := c.s.installationByID(number(c.params["installation_id"]))
	if in == nil {
		return reply{}, errNotFound
	}
	granted := in.permissions
	if len(c.body) > 0 {
		asked, err := decode[struct {
			Permissions permissions `json:"permissions"`
		}](c)
		if err != nil {
			return reply{}, err
		}
		for name, level := range asked.Permissions {
			if !in.permissions[name].covers(level) {
				return reply{}, invalid("the permission %s is not granted to this installation", name)
			}
			granted = asked.Permissions
		}
	}
	token, expires := "ghs_"+rand.Text(), now().Add(cmp.Or(c.s.options.TokenLifetime, time.Hour))
	c.s.tokens[token] = &credential{user: c.s.bot, installation: in, permissions: maps.Clone(granted), expires: expires}
	return created(tokenJSON{token, expires, maps.Clone(granted), "selected"})
}

func listInstalled(c *call) (reply, error) {
	in := c.who.installation
	if in == nil {
		return reply{}, refuse(http.StatusForbidden, "This needs an installation access token")
	}
	repos := c.visibleRepos(in.org)
	return ok(installedJSON{len(repos), page(c, repos, (*Repo).json), "selected"})
}
