package standin

import (
	"time"
)

type authorJSON struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date,omitzero"`
}

type simpleCommitJSON struct {
	ID        string     `json:"id"`
	TreeID    string     `json:"tree_id"`
	Message   string     `json:"message"`
	Timestamp time.Time  `json:"timestamp"`
	Author    authorJSON `json:"author"`
	Committer authorJSON `json:"committer"`
}

func (c *commit) simpleJSON() simpleCommitJSON {
	author := authorJSON{Name: c.name, Email: c.email}
	return simpleCommitJSON{c.id, c.tree, c.subject, c.at, author, author}
}

type pushCommitJSON struct {
	simpleCommitJSON
	Distinct bool   `json:"distinct"`
	URL      string `json:"url"`
}

type commitJSON struct {
	SHA         string        `json:"sha"`
	NodeID      string        `json:"node_id"`
	Commit      gitCommitJSON `json:"commit"`
	URL         string        `json:"url"`
	HTMLURL     string        `json:"html_url"`
	CommentsURL string        `json:"comments_url"`
	Author      null          `json:"author"`
	Committer   null          `json:"committer"`
	Parents     []objectJSON  `json:"parents"`
}

type gitCommitJSON struct {
	Author       authorJSON       `json:"author"`
	Committer    authorJSON       `json:"committer"`
	Message      string           `json:"message"`
	Tree         objectJSON       `json:"tree"`
	URL          string           `json:"url"`
	CommentCount int              `json:"comment_count"`
	Verification verificationJSON `json:"verification"`
}

type verificationJSON struct {
	Verified   bool   `json:"verified"`
	Reason     string `json:"reason"`
	Signature  null   `json:"signature"`
	Payload    null   `json:"payload"`
	VerifiedAt null   `json:"verified_at"`
}

func (r *Repo) commitJSON(c *commit) commitJSON {
	api, author := r.apiURL(), authorJSON{c.name, c.email, c.at}
	out := commitJSON{
		SHA: c.id, NodeID: "C_" + c.id, URL: api + "/commits/" + c.id, HTMLURL: r.htmlURL() + "/commit/" + c.id,
		CommentsURL: api + "/commits/" + c.id + "/comments", Parents: []objectJSON{},
		Commit: gitCommitJSON{
			Author: author, Committer: author, Message: c.subject, URL: api + "/git/commits/" + c.id,
			Tree: objectJSON{SHA: c.tree, URL: api + "/git/trees/" + c.tree}, Verification: verificationJSON{Reason: "unsigned"},
		},
	}
	for _, id := range c.parents {
		out.Parents = append(out.Parents, objectJSON{SHA: id, URL: api + "/commits/" + id, HTMLURL: r.htmlURL() + "/commit/" + id})
	}
	return out
}
