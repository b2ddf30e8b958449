package standin

import (
	"net/http"
	"slices"
	"time"
)

func commentRoutes() []route {
	const one, all = repoPath + "/issues/comments/{comment_id}", repoPath + "/issues/{issue_number}/comments"
	reading, writing := access{permission: "pull_requests", level: read}, access{permission: "pull_requests", level: write}
	return []route{
		{"GET " + all, reading, listComments},
		{"POST " + all, writing, createComment},
		{"GET " + one, reading, getComment},
		{"PATCH " + one, writing, updateComment},
		{"DELETE " + one, writing, deleteComment},
		{"GET " + one + "/reactions", reading, listReactions},
		{"POST " + one + "/reactions", writing, createReaction},
		{"GET " + repoPath + "/pulls/{pull_number}/reviews", reading, listReviews},
		{"GET " + repoPath + "/pulls/{pull_number}/comments", reading, listLineComments},
		{"POST " + repoPath + "/pulls/comments/{comment_id}/reactions", writing, createLineReaction},
		{"GET " + repoPath + "/issues/{issue_number}/events", reading, listIssueEvents},
	}
}

type commentInput struct {
	Body string `json:"body"`
}

func (c *call) commentID() int64 { return number(c.params["comment_id"]) }

func listComments(c *call) (reply, error) {
	p, err := c.repo.pull(int(number(c.params["issue_number"])))
	if err != nil {
		return reply{}, err
	}
	var since time.Time
	if text := c.query("since"); text != "" {
		if since, err = time.Parse(time.RFC3339, text); err != nil {
			return reply{}, invalid("since must be an ISO 8601 time")
		}
	}
	recent := slices.DeleteFunc(slices.Clone(p.comments), func(m *comment) bool { return m.updated.Before(since) })
	return ok(page(c, recent, (*comment).json))
}

func createComment(c *call) (reply, error) {
	in, err := decode[commentInput](c)
	if err != nil {
		return reply{}, err
	}
	m, err := c.repo.addComment(c.who.user, int(number(c.params["issue_number"])), in.Body, false)
	if err != nil {
		return reply{}, err
	}
	return created(m.json())
}

func getComment(c *call) (reply, error) {
	m, err := c.repo.comment(c.commentID())
	if err != nil {
		return reply{}, err
	}
	return ok(m.json())
}

func updateComment(c *call) (reply, error) {
	in, err := decode[commentInput](c)
	if err != nil {
		return reply{}, err
	}
	m, err := c.repo.editComment(c.who.user, c.commentID(), in.Body)
	if err != nil {
		return reply{}, err
	}
	return ok(m.json())
}

func deleteComment(c *call) (reply, error) {
	return reply{status: http.StatusNoContent}, c.repo.deleteComment(c.who.user, c.commentID())
}

func listReactions(c *call) (reply, error) {
	m, err := c.repo.comment(c.commentID())
	if err != nil {
		return reply{}, err
	}
	return ok(page(c, m.reacted(c.query("content")), c.s.reactionJSON))
}

func createReaction(c *call) (reply, error) {
	m, err := c.repo.comment(c.commentID())
	if err != nil {
		return reply{}, err
	}
	return m.react(c)
}

func (m *comment) react(c *call) (reply, error) {
	in, err := decode[struct {
		Content string `json:"content"`
	}](c)
	if err != nil {
		return reply{}, err
	}
	if !slices.Contains([]string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}, in.Content) {
		return reply{}, invalid("content is not a reaction")
	}
	for _, given := range m.reacted(in.Content) {
		if given.user == c.who.user {
			return ok(c.s.reactionJSON(given))
		}
	}
	given := reaction{c.s.nextID(), c.who.user, in.Content, now()}
	m.reactions = append(m.reactions, given)
	return created(c.s.reactionJSON(given))
}
