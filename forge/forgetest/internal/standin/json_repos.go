package standin

import (
	"strings"
	"time"

	"humangate/gate"
)

type repoNameJSON struct {
	ID       int64  `json:"id"`
	NodeID   string `json:"node_id"`
	Name     string `json:"name"`
	FullName string `json:"full_name"`
	Private  bool   `json:"private"`
}

type repoJSON struct {
	repoNameJSON
	repoLinksJSON
	Owner           userJSON  `json:"owner"`
	DefaultBranch   string    `json:"default_branch"`
	Visibility      string    `json:"visibility"`
	Fork            bool      `json:"fork"`
	URL             string    `json:"url"`
	HTMLURL         string    `json:"html_url"`
	CloneURL        string    `json:"clone_url"`
	GitURL          string    `json:"git_url"`
	SSHURL          string    `json:"ssh_url"`
	SVNURL          string    `json:"svn_url"`
	MirrorURL       null      `json:"mirror_url"`
	Description     null      `json:"description"`
	Homepage        null      `json:"homepage"`
	Language        null      `json:"language"`
	License         null      `json:"license"`
	Topics          none      `json:"topics"`
	Archived        bool      `json:"archived"`
	Disabled        bool      `json:"disabled"`
	HasIssues       bool      `json:"has_issues"`
	HasProjects     bool      `json:"has_projects"`
	HasWiki         bool      `json:"has_wiki"`
	HasPages        bool      `json:"has_pages"`
	HasDownloads    bool      `json:"has_downloads"`
	HasDiscussions  bool      `json:"has_discussions"`
	Size            int       `json:"size"`
	Forks           int       `json:"forks"`
	ForksCount      int       `json:"forks_count"`
	OpenIssues      int       `json:"open_issues"`
	OpenIssuesCount int       `json:"open_issues_count"`
	StargazersCount int       `json:"stargazers_count"`
	Watchers        int       `json:"watchers"`
	WatchersCount   int       `json:"watchers_count"`
	CreatedAt       time.Time `json:"created_at"`
	UpdatedAt       time.Time `json:"updated_at"`
	PushedAt        time.Time `json:"pushed_at"`
}

func (r *Repo) json() repoJSON {
	page, at := r.htmlURL(), r.s.started
	bare := strings.TrimPrefix(page, "http://") + ".git"
	return repoJSON{
		repoNameJSON: repoNameJSON{r.id, nodeID("R", r.id), r.name, r.fullName(), true}, repoLinksJSON: repoLinks(r.apiURL()),
		Owner: r.s.userJSON(r.owner), DefaultBranch: defaultBranch, Visibility: "private", Fork: r.parent != nil, Archived: r.archived,
		URL: r.apiURL(), HTMLURL: page, CloneURL: page + ".git", GitURL: "git://" + bare, SSHURL: "ssh://git@" + bare, SVNURL: page,
		Forks: len(r.forks), ForksCount: len(r.forks), CreatedAt: at, UpdatedAt: at, PushedAt: r.lastPush().at,
	}
}

// lastPush returns the latest move of any branch, or else the repository's beginning.
func (r *Repo) lastPush() activity {
	if len(r.activity) == 0 {
		return activity{at: r.s.started}
	}
	return *r.activity[len(r.activity)-1]
}

type fullRepoJSON struct {
	repoJSON
	Permissions      *rightsJSON `json:"permissions,omitempty"`
	NetworkCount     int         `json:"network_count"`
	SubscribersCount int         `json:"subscribers_count"`
}

type repoLinksJSON struct {
	ArchiveURL       string `json:"archive_url"`
	AssigneesURL     string `json:"assignees_url"`
	BlobsURL         string `json:"blobs_url"`
	BranchesURL      string `json:"branches_url"`
	CollaboratorsURL string `json:"collaborators_url"`
	CommentsURL      string `json:"comments_url"`
	CommitsURL       string `json:"commits_url"`
	CompareURL       string `json:"compare_url"`
	ContentsURL      string `json:"contents_url"`
	ContributorsURL  string `json:"contributors_url"`
	DeploymentsURL   string `json:"deployments_url"`
	DownloadsURL     string `json:"downloads_url"`
	EventsURL        string `json:"events_url"`
	ForksURL         string `json:"forks_url"`
	GitCommitsURL    string `json:"git_commits_url"`
	GitRefsURL       string `json:"git_refs_url"`
	GitTagsURL       string `json:"git_tags_url"`
	HooksURL         string `json:"hooks_url"`
	IssueCommentURL  string `json:"issue_comment_url"`
	IssueEventsURL   string `json:"issue_events_url"`
	IssuesURL        string `json:"issues_url"`
	KeysURL          string `json:"keys_url"`
	LabelsURL        string `json:"labels_url"`
	LanguagesURL     string `json:"languages_url"`
	MergesURL        string `json:"merges_url"`
	MilestonesURL    string `json:"milestones_url"`
	NotificationsURL string `json:"notifications_url"`
	PullsURL         string `json:"pulls_url"`
	ReleasesURL      string `json:"releases_url"`
	StargazersURL    string `json:"stargazers_url"`
	StatusesURL      string `json:"statuses_url"`
	SubscribersURL   string `json:"subscribers_url"`
	SubscriptionURL  string `json:"subscription_url"`
	TagsURL          string `json:"tags_url"`
	TeamsURL         string `json:"teams_url"`
	TreesURL         string `json:"trees_url"`
}

func repoLinks(api string) repoLinksJSON {
	return repoLinksJSON{
		ArchiveURL:       api + "/{archive_format}{/ref}",
		AssigneesURL:     api + "/assignees{/user}",
		BlobsURL:         api + "/git/blobs{/sha}",
		BranchesURL:      api + "/branches{/branch}",
		CollaboratorsURL: api + "/collaborators{/collaborator}",
		CommentsURL:      api + "/comments{/number}",
		CommitsURL:       api + "/commits{/sha}",
		CompareURL:       api + "/compare/{base}...{head}",
		ContentsURL:      api + "/contents/{+path}",
		ContributorsURL:  api + "/contributors",
		DeploymentsURL:   api + "/deployments",
		DownloadsURL:     api + "/downloads",
		EventsURL:        api + "/events",
		ForksURL:         api + "/forks",
		GitCommitsURL:    api + "/git/commits{/sha}",
		GitRefsURL:       api + "/git/refs{/sha}",
		GitTagsURL:       api + "/git/tags{/sha}",
		HooksURL:         api + "/hooks",
		IssueCommentURL:  api + "/issues/comments{/number}",
		IssueEventsURL:   api + "/issues/events{/number}",
		IssuesURL:        api + "/issues{/number}",
		KeysURL:          api + "/keys{/key_id}",
		LabelsURL:        api + "/labels{/name}",
		LanguagesURL:     api + "/languages",
		MergesURL:        api + "/merges",
		MilestonesURL:    api + "/milestones{/number}",
		NotificationsURL: api + "/notifications{?since,all,participating}",
		PullsURL:         api + "/pulls{/number}",
		ReleasesURL:      api + "/releases{/id}",
		StargazersURL:    api + "/stargazers",
		StatusesURL:      api + "/statuses/{sha}",
		SubscribersURL:   api + "/subscribers",
		SubscriptionURL:  api + "/subscription",
		TagsURL:          api + "/tags",
		TeamsURL:         api + "/teams",
		TreesURL:         api + "/git/trees{/sha}",
	}
}

type refJSON struct {
	Ref    string     `json:"ref"`
	NodeID string     `json:"node_id"`
	URL    string     `json:"url"`
	Object objectJSON `json:"object"`
}

type objectJSON struct {
	Type    string `json:"type,omitempty"`
	SHA     string `json:"sha"`
	URL     string `json:"url"`
	HTMLURL string `json:"html_url,omitempty"`
}

// simpleStatusJSON is an entry of the combined status, which doesn't say who posted it.
type simpleStatusJSON struct {
	ID          int64       `json:"id"`
	NodeID      string      `json:"node_id"`
	URL         string      `json:"url"`
	AvatarURL   null        `json:"avatar_url"`
	State       gate.Signal `json:"state"`
	Context     string      `json:"context"`
	Description *string     `json:"description"`
	TargetURL   *string     `json:"target_url"`
	CreatedAt   time.Time   `json:"created_at"`
	UpdatedAt   time.Time   `json:"updated_at"`
}

func (r *Repo) simpleStatusJSON(s *status) simpleStatusJSON {
	at := s.at.UTC().Truncate(time.Second)
	return simpleStatusJSON{
		ID: s.id, NodeID: nodeID("SC", s.id), URL: r.apiURL() + "/statuses/" + s.commit, State: s.Signal, Context: s.context,
		Description: nullable(s.Description), TargetURL: nullable(s.URL), CreatedAt: at, UpdatedAt: at,
	}
}

type statusJSON struct {
	simpleStatusJSON
	Creator userJSON `json:"creator"`
}

func (r *Repo) statusJSON(s *status) statusJSON {
	return statusJSON{r.simpleStatusJSON(s), r.s.userJSON(s.creator)}
}

type combinedStatusJSON struct {
	State      gate.Signal        `json:"state"`
	SHA        string             `json:"sha"`
	TotalCount int                `json:"total_count"`
	Statuses   []simpleStatusJSON `json:"statuses"`
	Repository repoJSON           `json:"repository"`
	CommitURL  string             `json:"commit_url"`
	URL        string             `json:"url"`
}
