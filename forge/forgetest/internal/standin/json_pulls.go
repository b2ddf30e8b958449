package standin

import (
	"fmt"
	"time"
)

// topicJSON is what a pull request has in common with the issue that stands for it.
type topicJSON struct {
	ID               int64      `json:"id"`
	NodeID           string     `json:"node_id"`
	Number           int        `json:"number"`
	State            string     `json:"state"`
	Title            string     `json:"title"`
	Body             null       `json:"body"`
	User             userJSON   `json:"user"`
	Association      string     `json:"author_association"`
	Draft            bool       `json:"draft"`
	Locked           bool       `json:"locked"`
	ActiveLockReason null       `json:"active_lock_reason"`
	Assignee         null       `json:"assignee"`
	Assignees        none       `json:"assignees"`
	Labels           none       `json:"labels"`
	Milestone        null       `json:"milestone"`
	URL              string     `json:"url"`
	HTMLURL          string     `json:"html_url"`
	CommentsURL      string     `json:"comments_url"`
	CreatedAt        time.Time  `json:"created_at"`
	UpdatedAt        time.Time  `json:"updated_at"`
	ClosedAt         *time.Time `json:"closed_at"`
}

func (p *pull) state() string {
	if p.open() {
		return "open"
	}
	return "closed"
}

func (p *pull) apiURL() string   { return fmt.Sprint(p.repo.apiURL(), "/pulls/", p.number) }
func (p *pull) issueURL() string { return fmt.Sprint(p.repo.apiURL(), "/issues/", p.number) }
func (p *pull) htmlURL() string  { return fmt.Sprint(p.repo.htmlURL(), "/pull/", p.number) }

func (p *pull) topicJSON(url string) topicJSON {
	return topicJSON{
		ID: p.id, NodeID: nodeID("PR", p.id), Number: p.number, State: p.state(), Title: "Merge " + p.from,
		User: p.repo.s.userJSON(p.author), Association: association, Draft: p.draft,
		URL: url, HTMLURL: p.htmlURL(), CommentsURL: p.issueURL() + "/comments",
		CreatedAt: p.created, UpdatedAt: p.updated, ClosedAt: stamp(p.closed),
	}
}

// simplePullJSON is a pull request as lists and reviews have it.
type simplePullJSON struct {
	topicJSON
	Head               sideJSON      `json:"head"`
	Base               sideJSON      `json:"base"`
	Stack              *stackJSON    `json:"stack,omitempty"`
	MergedAt           *time.Time    `json:"merged_at"`
	MergeCommitSHA     *string       `json:"merge_commit_sha"`
	AutoMerge          null          `json:"auto_merge"`
	RequestedReviewers none          `json:"requested_reviewers"`
	RequestedTeams     none          `json:"requested_teams"`
	DiffURL            string        `json:"diff_url"`
	PatchURL           string        `json:"patch_url"`
	IssueURL           string        `json:"issue_url"`
	CommitsURL         string        `json:"commits_url"`
	StatusesURL        string        `json:"statuses_url"`
	ReviewCommentsURL  string        `json:"review_comments_url"`
	ReviewCommentURL   string        `json:"review_comment_url"`
	Links              pullLinksJSON `json:"_links"`
}

type sideJSON struct {
	Label string   `json:"label"`
	Ref   string   `json:"ref"`
	SHA   string   `json:"sha"`
	User  userJSON `json:"user"`
	Repo  repoJSON `json:"repo"`
}

type stackJSON struct {
	Base stackBaseJSON `json:"base"`
}

type stackBaseJSON struct {
	Ref string `json:"ref"`
	SHA string `json:"sha"`
}

type linkJSON struct {
	Href string `json:"href"`
}

type pullLinksJSON struct {
	Self           linkJSON `json:"self"`
	HTML           linkJSON `json:"html"`
	Issue          linkJSON `json:"issue"`
	Comments       linkJSON `json:"comments"`
	ReviewComments linkJSON `json:"review_comments"`
	ReviewComment  linkJSON `json:"review_comment"`
	Commits        linkJSON `json:"commits"`
	Statuses       linkJSON `json:"statuses"`
}

func (r *Repo) sideJSON(branch, commit string) sideJSON {
	return sideJSON{r.owner.login + ":" + branch, branch, commit, r.s.userJSON(r.owner), r.json()}
}

func (p *pull) simpleJSON() simplePullJSON {
	r, api := p.repo, p.apiURL()
	out := simplePullJSON{
		topicJSON: p.topicJSON(api), Head: p.source.sideJSON(p.from, p.head), Base: r.sideJSON(p.target, p.baseSHA),
		MergeCommitSHA: nullable(p.mergeCommit), DiffURL: p.htmlURL() + ".diff", PatchURL: p.htmlURL() + ".patch",
		IssueURL: p.issueURL(), CommitsURL: api + "/commits", StatusesURL: r.apiURL() + "/statuses/" + p.head,
		ReviewCommentsURL: api + "/comments", ReviewCommentURL: r.apiURL() + "/pulls/comments{/number}",
	}
	out.Links = pullLinksJSON{
		linkJSON{api}, linkJSON{out.HTMLURL}, linkJSON{out.IssueURL}, linkJSON{out.CommentsURL},
		linkJSON{out.ReviewCommentsURL}, linkJSON{out.ReviewCommentURL}, linkJSON{out.CommitsURL}, linkJSON{out.StatusesURL},
	}
	if p.mergedBy != nil {
		out.MergedAt = out.ClosedAt
	}
	if p.trunk != "" {
		out.Stack = &stackJSON{stackBaseJSON{p.trunk, r.refs[heads+p.trunk]}}
	}
	return out
}

// pullJSON gives the size of its change as zero, which GitHub's can falsely be too.
type pullJSON struct {
	simplePullJSON
	Merged              bool      `json:"merged"`
	MergedBy            *userJSON `json:"merged_by"`
	Mergeable           null      `json:"mergeable"`
	MergeableState      string    `json:"mergeable_state"`
	MaintainerCanModify bool      `json:"maintainer_can_modify"`
	Comments            int       `json:"comments"`
	ReviewComments      int       `json:"review_comments"`
	Commits             int       `json:"commits"`
	Additions           int       `json:"additions"`
	Deletions           int       `json:"deletions"`
	ChangedFiles        int       `json:"changed_files"`
}

func (p *pull) json() pullJSON {
	out := pullJSON{simplePullJSON: p.simpleJSON(), MergeableState: "unknown", Comments: len(p.comments)}
	if p.mergedBy != nil {
		out.Merged, out.MergedBy = true, new(p.repo.s.userJSON(p.mergedBy))
	}
	return out
}

type issueJSON struct {
	topicJSON
	Pull          issuePullJSON `json:"pull_request"`
	Comments      int           `json:"comments"`
	Reactions     reactionsJSON `json:"reactions"`
	RepositoryURL string        `json:"repository_url"`
	LabelsURL     string        `json:"labels_url"`
	EventsURL     string        `json:"events_url"`
}

type issuePullJSON struct {
	URL      string `json:"url"`
	HTMLURL  string `json:"html_url"`
	DiffURL  string `json:"diff_url"`
	PatchURL string `json:"patch_url"`
}

func (p *pull) issueJSON() issueJSON {
	api, page := p.issueURL(), p.htmlURL()
	return issueJSON{
		topicJSON: p.topicJSON(api), Pull: issuePullJSON{p.apiURL(), page, page + ".diff", page + ".patch"},
		Comments: len(p.comments), Reactions: reactionsJSON{URL: api + "/reactions"},
		RepositoryURL: p.repo.apiURL(), LabelsURL: api + "/labels{/name}", EventsURL: api + "/events",
	}
}
