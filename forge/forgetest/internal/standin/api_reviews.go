package standin

import (
	"slices"
	"strings"
)

func listReviews(c *call) (reply, error) {
	p, err := c.repo.pull(int(number(c.params["pull_number"])))
	if err != nil {
		return reply{}, err
	}
	return ok(page(c, p.reviews, func(v *review) reviewJSON {
		out := v.json()
		out.State, out.Body = strings.ToUpper(v.state), new(v.body) // unlike in a delivery
		return out
	}))
}

func listLineComments(c *call) (reply, error) {
	p, err := c.repo.pull(int(number(c.params["pull_number"])))
	if err != nil {
		return reply{}, err
	}
	return ok(page(c, p.lineComments(), (*lineComment).json))
}

// listIssueEvents knows no events but dismissals.
func listIssueEvents(c *call) (reply, error) {
	p, err := c.repo.pull(int(number(c.params["issue_number"])))
	if err != nil {
		return reply{}, err
	}
	dismissed := slices.DeleteFunc(slices.Clone(p.reviews), func(v *review) bool { return v.dismissal == nil })
	return ok(page(c, dismissed, (*review).dismissalJSON))
}

func createLineReaction(c *call) (reply, error) {
	line, err := c.repo.lineComment(c.commentID())
	if err != nil {
		return reply{}, err
	}
	return line.react(c)
}
