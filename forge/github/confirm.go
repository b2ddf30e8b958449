package github

import (
	"cmp"
	"context"
	"strings"
	"time"

	"humangate/forge"
	"humangate/forge/internal/payload"
	"humangate/gate"
)

const (
	// confirmWithin leaves a command time for the REST calls that replace a query which hangs.
	confirmWithin = 3 * time.Second
	// confirmPause keeps a server or a token that can't answer the query from costing every command a call more.
	confirmPause = 10 * time.Minute
)

const confirmQuery = `query($owner: String!, $name: String!, $number: Int!, $login: String!) {
  repository(owner: $owner, name: $name) {
    ` + repoFields + `
    pullRequest(number: $number) {
      title state isDraft headRefOid headRefName baseRefName ` + stackField + `
      isCrossRepository headRepository { name owner { login } } author ` + actorFields + `
    }
    collaborators(login: $login, first: 1) { edges { permission node { databaseId login } } }
  }
}`

type confirmVariables struct {
	repoVariables
	Number int    `json:"number"`
	Login  string `json:"login"`
}

type repoName struct {
	Owner actor  `json:"owner"`
	Name  string `json:"name"`
}

// confirmation is the repository in the reply to [confirmQuery].
type confirmation struct {
	graphRepo
	Pull struct {
		Title  string `json:"title"`
		State  string `json:"state"`
		Draft  bool   `json:"isDraft"`
		Head   string `json:"headRefOid"`
		From   string `json:"headRefName"`
		Target string `json:"baseRefName"`
		Stack  struct {
			Trunk string `json:"baseRefName"`
		} `json:"stack"`
		Forked bool     `json:"isCrossRepository"`
		Source repoName `json:"headRepository"`
		Author actor    `json:"author"`
	} `json:"pullRequest"`
	Collaborators struct {
		Edges []struct {
			Permission string `json:"permission"`
			Account    actor  `json:"node"`
		} `json:"edges"`
	} `json:"collaborators"`
}

// ConfirmPull asks in one call what [Forge.TitledPull] and [Forge.Member] ask in two. It reports true
// only if the repository and the open pull request are now just as given, and who can write.
// False tells nothing, and leaves every difference, refusal and failure for those two to find.
func (f *Forge) ConfirmPull(ctx context.Context, repo forge.Repo, pull forge.TitledPull, who gate.Person) (gate.Member, bool) {
	s := f.token
	if f.app != nil {
		s = f.app.known(repo)
	}
	if s == nil {
		return gate.Member{}, false
	}
	if failed := s.unconfirmed.Load(); failed != nil && time.Since(*failed) < confirmPause {
		return gate.Member{}, false
	}
	brief, cancel := context.WithTimeout(ctx, confirmWithin)
	defer cancel()
	type reply struct {
		Repository confirmation `json:"repository"`
	}
	got, err := withStacks(s, confirmQuery, func(query string) (reply, error) {
		return graphql[reply](brief, s, query, confirmVariables{repoVariables{repo.Owner, repo.Name}, pull.Pull.Number, who.Login})
	})
	if err != nil {
		if ctx.Err() == nil {
			s.unconfirmed.Store(new(time.Now()))
		}
		return gate.Member{}, false
	}
	member, writes := got.Repository.writer(who)
	return member, writes && got.Repository.isRepo(repo) && got.Repository.isPull(pull)
}

func (c confirmation) isRepo(repo forge.Repo) bool {
	found, err := c.repo()
	found.Installation = repo.Installation
	return err == nil && found == repo
}

func (c confirmation) isPull(known forge.TitledPull) bool {
	was, p := known.Pull, c.Pull
	var fork string
	if p.Forked {
		fork = p.Source.Owner.Login + "/" + p.Source.Name
	}
	// REST has logins without "[bot]" for a few of GitHub's own bots, and GraphQL others. Those go by their id alone.
	aliased := was.Author.Bot && !strings.HasSuffix(was.Author.Login, "[bot]")
	author := p.Author.user().Person()
	sameAuthor := author.ID == was.Author.ID && author.Bot == was.Author.Bot && (aliased || author.Login == was.Author.Login)
	return p.State == "OPEN" && !was.Closed && sameAuthor && p.Draft == was.Draft && p.Head == was.Head && p.From == was.From &&
		fork == was.Fork && cmp.Or(p.Stack.Trunk, p.Target) == was.Target && payload.Title(p.Title) == known.Title
}

// writer returns who with their role, if their login is still theirs and they can write.
func (c confirmation) writer(who gate.Person) (gate.Member, bool) {
	for _, edge := range c.Collaborators.Edges {
		found, role := edge.Account.user().Person(), roles[strings.ToLower(edge.Permission)]
		if payload.Same(who, found) && role >= gate.RoleWrite {
			return gate.Member{Person: payload.Refreshed(who, found), Role: role}, true
		}
	}
	return gate.Member{}, false
}
