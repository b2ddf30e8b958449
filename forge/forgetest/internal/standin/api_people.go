package standin

import (
	"slices"
	"strings"

	"humangate/gate"
)

func peopleRoutes() []route {
	const team = "GET /orgs/{org}/teams/{team_slug}"
	members := access{permission: "members", level: read}
	collaborators := access{permission: "metadata", level: read, role: gate.RoleWrite}
	return []route{
		{"GET /user", access{}, getSelf},
		{"GET /user/repos", access{}, listOwnRepos},
		{"GET /user/{account_id}", access{public: true}, getUser},
		{"GET /users/{username}", access{public: true}, getUser},
		{"GET " + repoPath + "/collaborators", collaborators, listCollaborators},
		{"GET " + repoPath + "/collaborators/{username}/permission", collaborators, getPermission},
		{team + "/members", members, listTeam},
		{team + "/memberships/{username}", members, getMembership},
	}
}

// named returns the account that the path names, or nil.
func (c *call) named() *account {
	if login, byLogin := c.params["username"]; byLogin {
		return c.s.logins[strings.ToLower(login)]
	}
	return c.s.accounts[number(c.params["account_id"])]
}

func getSelf(c *call) (reply, error) {
	if c.who.installation != nil {
		return reply{}, errIntegration
	}
	return ok(c.s.profileJSON(c.who.user))
}

func getUser(c *call) (reply, error) {
	if a := c.named(); a != nil {
		return ok(c.s.profileJSON(a))
	}
	return reply{}, errNotFound
}

func listCollaborators(c *call) (reply, error) {
	least := gate.RoleRead
	switch c.query("permission") {
	case "triage", "push":
		least = gate.RoleWrite
	case "maintain":
		least = gate.RoleMaintain
	case "admin":
		least = gate.RoleAdmin
	}
	direct := c.query("affiliation") == "direct"
	listed := slices.DeleteFunc(c.repo.collaborators(), func(a *account) bool {
		return c.repo.role(a) < least || direct && c.repo.roles[a] == gate.RoleNone
	})
	return ok(page(c, listed, c.repo.collaboratorJSON))
}

func getPermission(c *call) (reply, error) {
	a := c.named()
	if a == nil {
		return reply{}, errNotFound
	}
	user := c.repo.collaboratorJSON(a)
	folded := [...]string{"none", "read", "write", "write", "admin"}[c.repo.role(a)]
	return ok(permissionJSON{folded, user.RoleName, user})
}

// team returns the path's team, if the caller is inside its organization.
func (c *call) team() (*team, error) {
	org := c.s.logins[strings.ToLower(c.params["org"])]
	if org == nil || org.teams[strings.ToLower(c.params["team_slug"])] == nil {
		return nil, errNotFound
	}
	if in := c.who.installation; in != org.installation && in != nil || in == nil && !org.home.visible(c.who) {
		return nil, errNotFound
	}
	return org.teams[strings.ToLower(c.params["team_slug"])], nil
}

func listTeam(c *call) (reply, error) {
	t, err := c.team()
	if err != nil {
		return reply{}, err
	}
	active := slices.DeleteFunc(byID(t.members), func(a *account) bool { return !t.members[a] })
	return ok(page(c, active, c.s.userJSON))
}

func getMembership(c *call) (reply, error) {
	t, err := c.team()
	if err != nil {
		return reply{}, err
	}
	membership := membershipJSON{URL: c.s.URL + c.req.URL.EscapedPath(), Role: "member", State: "active"}
	switch active, invited := t.members[c.named()]; {
	case !invited:
		return reply{}, errNotFound
	case !active:
		membership.State = "pending"
	}
	return ok(membership)
}
