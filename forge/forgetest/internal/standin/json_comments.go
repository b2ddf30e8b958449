package standin

import (
	"fmt"
	"time"
)

// writingJSON is what a comment in the conversation and one on a diff line have in common.
type writingJSON struct {
	ID          int64         `json:"id"`
	NodeID      string        `json:"node_id"`
	Body        string        `json:"body"`
	User        userJSON      `json:"user"`
	Association string        `json:"author_association"`
	Reactions   reactionsJSON `json:"reactions"`
	URL         string        `json:"url"`
	HTMLURL     string        `json:"html_url"`
	CreatedAt   time.Time     `json:"created_at"`
	UpdatedAt   time.Time     `json:"updated_at"`
}

func (m *comment) writingJSON(kind, api, page string) writingJSON {
	count := func(content string) int { return len(m.reacted(content)) }
	return writingJSON{
		ID: m.id, NodeID: nodeID(kind, m.id), Body: m.body, User: m.pull.repo.s.userJSON(m.author), Association: association,
		URL: api, HTMLURL: page, CreatedAt: m.created, UpdatedAt: m.updated,
		Reactions: reactionsJSON{
			api + "/reactions", len(m.reactions), count("+1"), count("-1"), count("laugh"),
			count("confused"), count("heart"), count("hooray"), count("rocket"), count("eyes"),
		},
	}
}

type commentJSON struct {
	writingJSON
	App      *appJSON `json:"performed_via_github_app"`
	IssueURL string   `json:"issue_url"`
}

func (m *comment) json() commentJSON {
	s, api := m.pull.repo.s, fmt.Sprint(m.pull.repo.apiURL(), "/issues/comments/", m.id)
	out := commentJSON{writingJSON: m.writingJSON("IC", api, fmt.Sprint(m.pull.htmlURL(), "#issuecomment-", m.id)), IssueURL: m.pull.issueURL()}
	if m.viaApp {
		out.App = new(s.appJSON(AppID+1, "assistant"))
	} else if m.author.kind == kindBot {
		out.App = new(s.appJSON(AppID, appSlug))
	}
	return out
}

type reactionsJSON struct {
	URL        string `json:"url"`
	TotalCount int    `json:"total_count"`
	Up         int    `json:"+1"`
	Down       int    `json:"-1"`
	Laugh      int    `json:"laugh"`
	Confused   int    `json:"confused"`
	Heart      int    `json:"heart"`
	Hooray     int    `json:"hooray"`
	Rocket     int    `json:"rocket"`
	Eyes       int    `json:"eyes"`
}

type reactionJSON struct {
	ID        int64     `json:"id"`
	NodeID    string    `json:"node_id"`
	User      userJSON  `json:"user"`
	Content   string    `json:"content"`
	CreatedAt time.Time `json:"created_at"`
}

func (s *Server) reactionJSON(r reaction) reactionJSON {
	return reactionJSON{r.id, nodeID("REA", r.id), s.userJSON(r.user), r.content, r.at}
}
