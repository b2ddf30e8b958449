package standin

import (
	"fmt"
	"maps"
	"net/url"
	"time"

	"humangate/gate"
)

// null is a field that GitHub always sends and the stand-in has nothing for.
type null = *struct{}

// none is a list that is always empty.
type none = [0]struct{}

// association is everyone's author_association, which says nothing of rights.
const association = "MEMBER"

func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func nodeID(kind string, id int64) string { return fmt.Sprint(kind, "_", id) }

type errorJSON struct {
	Message          string `json:"message"`
	DocumentationURL string `json:"documentation_url"`
	Status           string `json:"status"`
}

type userJSON struct {
	Login             string      `json:"login"`
	ID                int64       `json:"id"`
	NodeID            string      `json:"node_id"`
	Type              accountKind `json:"type"`
	SiteAdmin         bool        `json:"site_admin"`
	GravatarID        string      `json:"gravatar_id"`
	URL               string      `json:"url"`
	HTMLURL           string      `json:"html_url"`
	AvatarURL         string      `json:"avatar_url"`
	EventsURL         string      `json:"events_url"`
	FollowersURL      string      `json:"followers_url"`
	FollowingURL      string      `json:"following_url"`
	GistsURL          string      `json:"gists_url"`
	OrganizationsURL  string      `json:"organizations_url"`
	ReceivedEventsURL string      `json:"received_events_url"`
	ReposURL          string      `json:"repos_url"`
	StarredURL        string      `json:"starred_url"`
	SubscriptionsURL  string      `json:"subscriptions_url"`
}

func (s *Server) userJSON(a *account) userJSON {
	login := url.PathEscape(a.login)
	api := s.URL + apiRoot + "/users/" + login
	return userJSON{
		Login: a.login, ID: a.id, NodeID: nodeID("U", a.id), Type: a.kind,
		URL: api, HTMLURL: s.URL + "/" + login, AvatarURL: s.URL + "/avatars/" + login,
		EventsURL: api + "/events{/privacy}", FollowersURL: api + "/followers", FollowingURL: api + "/following{/other_user}",
		GistsURL: api + "/gists{/gist_id}", OrganizationsURL: api + "/orgs", ReceivedEventsURL: api + "/received_events",
		ReposURL: api + "/repos", StarredURL: api + "/starred{/owner}{/repo}", SubscriptionsURL: api + "/subscriptions",
	}
}

type profileJSON struct {
	userJSON
	UserViewType string    `json:"user_view_type"`
	Name         null      `json:"name"`
	Company      null      `json:"company"`
	Blog         null      `json:"blog"`
	Location     null      `json:"location"`
	Email        null      `json:"email"`
	Hireable     null      `json:"hireable"`
	Bio          null      `json:"bio"`
	PublicRepos  int       `json:"public_repos"`
	PublicGists  int       `json:"public_gists"`
	Followers    int       `json:"followers"`
	Following    int       `json:"following"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`
}

func (s *Server) profileJSON(a *account) profileJSON {
	return profileJSON{userJSON: s.userJSON(a), UserViewType: "public", CreatedAt: s.started, UpdatedAt: s.started}
}

type orgJSON struct {
	Login            string `json:"login"`
	ID               int64  `json:"id"`
	NodeID           string `json:"node_id"`
	Description      null   `json:"description"`
	URL              string `json:"url"`
	ReposURL         string `json:"repos_url"`
	EventsURL        string `json:"events_url"`
	HooksURL         string `json:"hooks_url"`
	IssuesURL        string `json:"issues_url"`
	MembersURL       string `json:"members_url"`
	PublicMembersURL string `json:"public_members_url"`
	AvatarURL        string `json:"avatar_url"`
}

func (s *Server) orgJSON(a *account) orgJSON {
	api := s.URL + apiRoot + "/orgs/" + a.login
	return orgJSON{
		Login: a.login, ID: a.id, NodeID: nodeID("O", a.id), URL: api, ReposURL: api + "/repos", EventsURL: api + "/events",
		HooksURL: api + "/hooks", IssuesURL: api + "/issues", MembersURL: api + "/members{/member}",
		PublicMembersURL: api + "/public_members{/member}", AvatarURL: s.URL + "/avatars/" + a.login,
	}
}

type rightsJSON struct {
	Pull     bool `json:"pull"`
	Triage   bool `json:"triage"`
	Push     bool `json:"push"`
	Maintain bool `json:"maintain"`
	Admin    bool `json:"admin"`
}

func rightsOf(role gate.Role) rightsJSON {
	writes := role >= gate.RoleWrite
	return rightsJSON{role >= gate.RoleRead, writes, writes, role >= gate.RoleMaintain, role >= gate.RoleAdmin}
}

type collaboratorJSON struct {
	userJSON
	Permissions rightsJSON `json:"permissions"`
	RoleName    string     `json:"role_name"`
}

func (r *Repo) collaboratorJSON(a *account) collaboratorJSON {
	role := r.role(a)
	return collaboratorJSON{r.s.userJSON(a), rightsOf(role), [...]string{"", "read", "write", "maintain", "admin"}[role]}
}

type permissionJSON struct {
	Permission string           `json:"permission"`
	RoleName   string           `json:"role_name"`
	User       collaboratorJSON `json:"user"`
}

type membershipJSON struct {
	URL   string `json:"url"`
	Role  string `json:"role"`
	State string `json:"state"`
}

type appJSON struct {
	ID          int64       `json:"id"`
	NodeID      string      `json:"node_id"`
	Slug        string      `json:"slug"`
	Name        string      `json:"name"`
	Owner       userJSON    `json:"owner"`
	Description null        `json:"description"`
	ExternalURL string      `json:"external_url"`
	HTMLURL     string      `json:"html_url"`
	CreatedAt   time.Time   `json:"created_at"`
	UpdatedAt   time.Time   `json:"updated_at"`
	Permissions permissions `json:"permissions"`
	Events      []string    `json:"events"`
}

func appEvents() []string {
	return []string{"issue_comment", "merge_group", "pull_request", "pull_request_review", "pull_request_review_comment", "push", "repository", "status"}
}

func (s *Server) appJSON(id int64, slug string) appJSON {
	page := s.URL + "/github-apps/" + slug
	return appJSON{
		ID: id, NodeID: nodeID("A", id), Slug: slug, Name: slug, Owner: s.userJSON(s.vendor), ExternalURL: page, HTMLURL: page,
		CreatedAt: s.started, UpdatedAt: s.started, Permissions: appPermissions(), Events: appEvents(),
	}
}

type installationJSON struct {
	ID                  int64       `json:"id"`
	Account             userJSON    `json:"account"`
	AppID               int64       `json:"app_id"`
	AppSlug             string      `json:"app_slug"`
	TargetID            int64       `json:"target_id"`
	TargetType          accountKind `json:"target_type"`
	RepositorySelection string      `json:"repository_selection"`
	AccessTokensURL     string      `json:"access_tokens_url"`
	RepositoriesURL     string      `json:"repositories_url"`
	HTMLURL             string      `json:"html_url"`
	Permissions         permissions `json:"permissions"`
	Events              []string    `json:"events"`
	SingleFileName      null        `json:"single_file_name"`
	SuspendedBy         null        `json:"suspended_by"`
	SuspendedAt         null        `json:"suspended_at"`
	CreatedAt           time.Time   `json:"created_at"`
	UpdatedAt           time.Time   `json:"updated_at"`
}

func (s *Server) installationJSON(in *installation) installationJSON {
	return installationJSON{
		ID: in.id, Account: s.userJSON(in.org), AppID: AppID, AppSlug: appSlug, TargetID: in.org.id, TargetType: kindOrg,
		AccessTokensURL:     fmt.Sprint(s.URL, apiRoot, "/app/installations/", in.id, "/access_tokens"),
		RepositoriesURL:     s.URL + apiRoot + "/installation/repositories",
		HTMLURL:             fmt.Sprint(s.URL, "/organizations/", in.org.login, "/settings/installations/", in.id),
		RepositorySelection: "selected", Permissions: maps.Clone(in.permissions), Events: appEvents(),
		CreatedAt: s.started, UpdatedAt: s.started,
	}
}

type installationRefJSON struct {
	ID     int64  `json:"id"`
	NodeID string `json:"node_id"`
}

type tokenJSON struct {
	Token               string      `json:"token"`
	ExpiresAt           time.Time   `json:"expires_at"`
	Permissions         permissions `json:"permissions"`
	RepositorySelection string      `json:"repository_selection"`
}

type installedJSON struct {
	TotalCount          int        `json:"total_count"`
	Repositories        []repoJSON `json:"repositories"`
	RepositorySelection string     `json:"repository_selection"`
}
