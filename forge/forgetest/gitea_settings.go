package forgetest

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"humangate/gate"
)

// Hook implements [Settings].
func (r *GiteaRepo) Hook(t testing.TB, url string, form bool) {
	t.Helper()
	for _, old := range giteaPages[sdk.Hook](t, r.host, r.path("/hooks?")) {
		r.administer(t, http.MethodDelete, fmt.Sprint("/hooks/", old.ID), nil, nil)
	}
	if url == "" {
		return
	}
	encoding := "json"
	if form {
		encoding = "form"
	}
	r.administer(t, http.MethodPost, "/hooks", sdk.CreateHookOption{
		Type:   sdk.HookTypeGitea,
		Config: map[string]string{"url": url, "content_type": encoding, "secret": r.host.site.WebhookSecret},
		Events: []string{"pull_request", "push", "delete", "status"},
		Active: true,
	}, nil)
}

// giteaProtection is a branch protection rule. What it leaves out stays as it is.
type giteaProtection struct {
	Branch       string   `json:"rule_name,omitempty"`
	NeedStatus   bool     `json:"enable_status_check,omitempty"`
	Contexts     []string `json:"status_check_contexts,omitempty"`
	Push         bool     `json:"enable_push,omitempty"`
	LimitPush    bool     `json:"enable_push_whitelist,omitempty"`
	Pushers      []string `json:"push_whitelist_usernames,omitempty"`
	Force        bool     `json:"enable_force_push,omitempty"`
	LimitForce   bool     `json:"enable_force_push_allowlist,omitempty"`
	ForcePushers []string `json:"force_push_allowlist_usernames,omitempty"`
	LimitMerge   bool     `json:"enable_merge_whitelist,omitempty"`
	Mergers      []string `json:"merge_whitelist_usernames,omitempty"`
}

// Protect implements [Settings]. It replaces the branch's earlier rule.
func (r *GiteaRepo) Protect(t testing.TB, branch, context string) {
	t.Helper()
	admin := r.host.Cast().Admin
	err := r.host.send(admin, http.MethodDelete, r.path("/branch_protections/"+url.PathEscape(branch)), nil, nil)
	if err != nil && !giteaAnswered(err, http.StatusNotFound) {
		t.Fatal(err)
	}
	r.administer(t, http.MethodPost, "/branch_protections", giteaProtection{
		Branch: branch, NeedStatus: true, Contexts: []string{context},
		Push: true, LimitPush: true, Pushers: []string{admin.Login},
		Force: true, LimitForce: true, ForcePushers: []string{admin.Login},
	}, nil)
}

// AllowMerge lets only these people merge into a branch that Protect has protected.
func (r *GiteaRepo) AllowMerge(t testing.TB, branch string, people ...gate.Person) {
	t.Helper()
	rule := giteaProtection{LimitMerge: true}
	for _, person := range people {
		rule.Mergers = append(rule.Mergers, person.Login)
	}
	r.administer(t, http.MethodPatch, "/branch_protections/"+url.PathEscape(branch), rule, nil)
}

// SetMergeStyle sets the default style: "merge", "rebase", "rebase-merge", "squash" or "fast-forward-only".
func (r *GiteaRepo) SetMergeStyle(t testing.TB, style string) {
	t.Helper()
	r.administer(t, http.MethodPatch, "", sdk.EditRepoOption{HasPullRequests: new(true), DefaultMergeStyle: new(sdk.MergeStyle(style))}, nil)
}

// SetRole implements [Settings]. Gitea has no maintain, so that role is admin.
// The cast's Admin owns the organization, and stays an admin whatever is set here.
func (r *GiteaRepo) SetRole(t testing.TB, who Account, role gate.Role) {
	t.Helper()
	access := sdk.AccessModeAdmin
	switch role {
	case gate.RoleNone:
		r.administer(t, http.MethodDelete, "/collaborators/"+who.Login, nil, nil)
		return
	case gate.RoleRead:
		access = sdk.AccessModeRead
	case gate.RoleWrite:
		access = sdk.AccessModeWrite
	}
	r.administer(t, http.MethodPut, "/collaborators/"+who.Login, sdk.AddCollaboratorOption{Permission: &access}, nil)
}

// DemoteBot makes the bot a mere writer, who can't tell admins from other writers.
func (r *GiteaRepo) DemoteBot(t testing.TB) {
	t.Helper()
	r.SetRole(t, r.host.site.Bot, gate.RoleWrite)
}

// NewTeam implements [Settings]. The bot is a member too, since Gitea shows a
// team only to its members and the organization's owners.
func (r *GiteaRepo) NewTeam(t testing.TB, members ...Account) string {
	t.Helper()
	return r.NewHiddenTeam(t, append([]Account{r.host.site.Bot}, members...)...)
}

// NewHiddenTeam is NewTeam for a team that the bot can't read.
func (r *GiteaRepo) NewHiddenTeam(t testing.TB, members ...Account) string {
	t.Helper()
	ref, admin := r.Ref(), r.host.Cast().Admin
	var team sdk.Team
	r.host.call(t, admin, http.MethodPost, "/orgs/"+ref.Owner+"/teams", sdk.CreateTeamOption{
		Name: giteaName("team"), Permission: sdk.AccessModeWrite,
		Units: []sdk.RepoUnitType{sdk.RepoUnitCode, sdk.RepoUnitIssues, sdk.RepoUnitPulls},
	}, &team)
	r.host.call(t, admin, http.MethodPut, fmt.Sprintf("/teams/%d/repos/%s", team.ID, ref.FullName()), nil, nil)
	for _, member := range members {
		r.host.call(t, admin, http.MethodPut, fmt.Sprintf("/teams/%d/members/%s", team.ID, member.Login), nil, nil)
	}
	return ref.Owner + "/" + team.Name
}

// Rename implements [Settings].
func (r *GiteaRepo) Rename(t testing.TB) {
	t.Helper()
	name := giteaName("renamed")
	r.administer(t, http.MethodPatch, "", sdk.EditRepoOption{Name: &name}, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ref.Name = name
}

// Transfer implements [Settings]. The organization is a new one, because Gitea
// drops the collaborators who are members of it.
func (r *GiteaRepo) Transfer(t testing.TB) {
	t.Helper()
	org := giteaName("org")
	if err := r.host.createOrg(org); err != nil {
		t.Fatal(err)
	}
	r.administer(t, http.MethodPost, "/transfer", sdk.TransferRepoOption{NewOwner: org}, nil)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ref.Owner = org
}
