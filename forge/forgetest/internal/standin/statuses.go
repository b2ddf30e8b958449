package standin

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"humangate/gate"
)

const (
	maxStatuses    = 1000 // on one commit and context
	maxDescription = 140
)

type status struct {
	gate.Status
	id              int64
	commit, context string
	creator         *account
	at              time.Time
}

// Status is a commit status, with the exact time at which it took effect.
type Status struct {
	gate.Status
	Commit  string
	Context string
	Creator gate.Person
	At      time.Time
}

func (s *status) export() Status {
	return Status{s.Status, s.commit, s.context, s.creator.person(), s.at}
}

// OnStatus has f called with each new status, before its poster gets the reply.
func (r *Repo) OnStatus(f func(Status)) {
	defer r.s.lock()()
	r.onStatus = f
}

// Statuses returns every status of a commit, oldest first.
func (r *Repo) Statuses(commit string) []Status {
	defer r.s.lock()()
	var all []Status
	for _, s := range r.statuses[commit] {
		all = append(all, s.export())
	}
	return all
}

// PostStatus posts a status.
func (r *Repo) PostStatus(who gate.Person, commit, context string, signal gate.Signal) error {
	return r.act(who, gate.RoleWrite, func(as *account) error {
		return r.addStatus(&status{Status: gate.Status{Signal: signal}, commit: commit, context: context, creator: as})
	})
}

func (r *Repo) addStatus(s *status) error {
	earlier := 0
	for _, other := range r.statuses[s.commit] {
		if strings.EqualFold(other.context, s.context) {
			earlier++
		}
	}
	switch {
	case r.network.commits[s.commit] == nil:
		return invalid("no commit found for SHA %s", s.commit)
	case !slices.Contains([]gate.Signal{gate.Success, gate.Pending, gate.Failure, gate.Error}, s.Signal):
		return invalid("state is not included in the list")
	case utf8.RuneCountInString(s.Description) > maxDescription:
		return invalid("description is too long (maximum is %d characters)", maxDescription)
	case strings.ContainsFunc(s.Description, func(c rune) bool { return c > 0xFFFF }):
		return invalid("description doesn't accept 4-byte Unicode")
	case s.URL != "" && !strings.HasPrefix(s.URL, "http://") && !strings.HasPrefix(s.URL, "https://"):
		return invalid("target_url must use http(s) scheme")
	case earlier >= maxStatuses:
		return invalid("this SHA and context has reached the maximum number of statuses")
	}
	s.id, s.at = r.s.nextID(), time.Now()
	r.statuses[s.commit] = append(r.statuses[s.commit], s)
	if notify, posted := r.onStatus, s.export(); notify != nil {
		r.s.afterUnlock = append(r.s.afterUnlock, func() { notify(posted) })
	}
	r.emitStatus(s)
	return nil
}

// latestStatuses returns the newest status under each context, oldest first.
func (r *Repo) latestStatuses(commit string) []*status {
	var latest []*status
	seen := map[string]bool{}
	for _, s := range slices.Backward(r.statuses[commit]) {
		if context := strings.ToLower(s.context); !seen[context] {
			seen[context], latest = true, append(latest, s)
		}
	}
	slices.Reverse(latest)
	return latest
}

func statusRoutes() []route {
	reading := access{permission: "statuses", level: read}
	return []route{
		{"GET " + repoPath + "/commits/{ref}/statuses", reading, listStatuses},
		{"GET " + repoPath + "/commits/{ref}/status", reading, combinedStatus},
		{"POST " + repoPath + "/statuses/{sha}", access{permission: "statuses", level: write, role: gate.RoleWrite}, postStatus},
	}
}

// commit resolves the {ref} of a call, which is a commit id or a branch.
func (c *call) commit() (string, error) {
	id := cmp.Or(c.repo.refs[heads+c.params["ref"]], c.params["ref"])
	if c.repo.network.commits[id] == nil {
		return "", errNotFound
	}
	return id, nil
}

func listStatuses(c *call) (reply, error) {
	id, err := c.commit()
	if err != nil {
		return reply{}, err
	}
	newestFirst := slices.Clone(c.repo.statuses[id])
	slices.Reverse(newestFirst)
	return ok(page(c, newestFirst, c.repo.statusJSON))
}

func combinedStatus(c *call) (reply, error) {
	id, err := c.commit()
	if err != nil {
		return reply{}, err
	}
	latest := c.repo.latestStatuses(id)
	has := func(signal gate.Signal) bool {
		return slices.ContainsFunc(latest, func(s *status) bool { return s.Signal == signal })
	}
	state := gate.Success
	if has(gate.Failure) || has(gate.Error) {
		state = gate.Failure
	} else if has(gate.Pending) || len(latest) == 0 {
		state = gate.Pending
	}
	url := c.repo.apiURL() + "/commits/" + id
	return ok(combinedStatusJSON{
		State: state, SHA: id, TotalCount: len(latest), Statuses: page(c, latest, c.repo.simpleStatusJSON),
		Repository: c.repo.json(), CommitURL: url, URL: url + "/status",
	})
}

func postStatus(c *call) (reply, error) {
	in, err := decode[struct {
		State       gate.Signal `json:"state"`
		TargetURL   string      `json:"target_url"`
		Description string      `json:"description"`
		Context     string      `json:"context"`
	}](c)
	if err != nil {
		return reply{}, err
	}
	s := &status{
		Status: gate.Status{Signal: in.State, Description: in.Description, URL: in.TargetURL},
		commit: c.params["sha"], context: cmp.Or(in.Context, "default"), creator: c.who.user,
	}
	if err := c.repo.addStatus(s); err != nil {
		return reply{}, err
	}
	return created(c.repo.statusJSON(s))
}
