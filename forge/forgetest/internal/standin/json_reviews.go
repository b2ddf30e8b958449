package standin

import (
	"fmt"
	"time"
)

type reviewJSON struct {
	ID          int64           `json:"id"`
	NodeID      string          `json:"node_id"`
	User        userJSON        `json:"user"`
	Body        *string         `json:"body"`
	CommitID    string          `json:"commit_id"`
	SubmittedAt time.Time       `json:"submitted_at"`
	State       string          `json:"state"`
	HTMLURL     string          `json:"html_url"`
	PullURL     string          `json:"pull_request_url"`
	Association string          `json:"author_association"`
	Links       reviewLinksJSON `json:"_links"`
}

type reviewLinksJSON struct {
	Self *linkJSON `json:"self,omitempty"`
	HTML linkJSON  `json:"html"`
	Pull linkJSON  `json:"pull_request"`
}

func (v *review) json() reviewJSON {
	p := v.pull
	page := fmt.Sprint(p.htmlURL(), "#pullrequestreview-", v.id)
	return reviewJSON{
		ID: v.id, NodeID: nodeID("PRR", v.id), User: p.repo.s.userJSON(v.author), Body: nullable(v.body), CommitID: v.commit,
		SubmittedAt: v.submitted, State: v.state, HTMLURL: page, PullURL: p.apiURL(), Association: association,
		Links: reviewLinksJSON{HTML: linkJSON{page}, Pull: linkJSON{p.apiURL()}},
	}
}

type lineCommentJSON struct {
	writingJSON
	Review            int64           `json:"pull_request_review_id"`
	PullURL           string          `json:"pull_request_url"`
	Links             reviewLinksJSON `json:"_links"`
	Path              string          `json:"path"`
	Hunk              string          `json:"diff_hunk"`
	Commit            string          `json:"commit_id"`
	OriginalCommit    string          `json:"original_commit_id"`
	Position          int             `json:"position"`
	OriginalPosition  int             `json:"original_position"`
	Line              int             `json:"line"`
	OriginalLine      int             `json:"original_line"`
	Side              string          `json:"side"`
	StartLine         null            `json:"start_line"`
	OriginalStartLine null            `json:"original_start_line"`
	StartSide         string          `json:"start_side"`
}

func (line *lineComment) json() lineCommentJSON {
	p, commit := line.pull, line.review.commit
	api, page := fmt.Sprint(p.repo.apiURL(), "/pulls/comments/", line.id), fmt.Sprint(p.htmlURL(), "#discussion_r", line.id)
	return lineCommentJSON{
		writingJSON: line.writingJSON("PRRC", api, page), Review: line.review.id, PullURL: p.apiURL(),
		Links: reviewLinksJSON{&linkJSON{api}, linkJSON{page}, linkJSON{p.apiURL()}},
		Path:  line.path, Hunk: "@@ -0,0 +1 @@", Commit: commit, OriginalCommit: commit,
		Position: 1, OriginalPosition: 1, Line: 1, OriginalLine: 1, Side: "RIGHT", StartSide: "RIGHT",
	}
}

type dismissalJSON struct {
	ID        int64     `json:"id"`
	NodeID    string    `json:"node_id"`
	URL       string    `json:"url"`
	Actor     userJSON  `json:"actor"`
	Event     string    `json:"event"`
	CommitID  null      `json:"commit_id"`
	CommitURL null      `json:"commit_url"`
	CreatedAt time.Time `json:"created_at"`
	App       null      `json:"performed_via_github_app"`
	Review    struct {
		State   string `json:"state"`
		ID      int64  `json:"review_id"`
		Message string `json:"dismissal_message"`
	} `json:"dismissed_review"`
}

func (v *review) dismissalJSON() dismissalJSON {
	r, d := v.pull.repo, v.dismissal
	out := dismissalJSON{
		ID: d.id, NodeID: nodeID("RDE", d.id), URL: fmt.Sprint(r.apiURL(), "/issues/events/", d.id),
		Actor: r.s.userJSON(d.author), Event: "review_dismissed", CreatedAt: d.created,
	}
	out.Review.State, out.Review.ID, out.Review.Message = "approved", v.id, d.body
	return out
}
