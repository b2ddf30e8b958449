package payload

import (
	"strings"

	"humangate/forge"
)

// maxTitle is how many characters of a title are kept.
const maxTitle = 200

// Titled is a pull request as the API sends it. The title in a delivery is never read.
type Titled struct {
	PullRequest
	Title string `json:"title"`
}

// WithRepo returns the pull request and the repository that it goes into.
func (t Titled) WithRepo() (forge.Repo, forge.TitledPull, error) {
	repo, pull, err := t.PullRequest.WithRepo()
	return repo, forge.TitledPull{Pull: pull, Title: Title(t.Title)}, err
}

// Title returns a title in the form of [forge.TitledPull].
func Title(written string) string {
	title := strings.Join(strings.Fields(written), " ")
	if runes := []rune(title); len(runes) > maxTitle {
		return string(runes[:maxTitle-1]) + "…"
	}
	return title
}
