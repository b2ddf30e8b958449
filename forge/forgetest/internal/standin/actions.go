package standin

import (
	"crypto/rand"
	"maps"
	"strings"
	"time"

	"humangate/gate"
)

// actionsUserID is the id that github-actions[bot] has on github.com.
const actionsUserID = 41898282

// workflow is a repository's one workflow, which listens to every event that the gate uses.
type workflow struct {
	permissions permissions
	waiting     []Job
}

// Job is a workflow's job, as a runner gets it.
type Job struct {
	ID      int64
	Event   string
	Payload []byte
	Token   string // GITHUB_TOKEN
}

// Actions returns the account as which every workflow's token acts.
func (s *Server) Actions() gate.Person { return s.actions.person() }

// SetWorkflow gives the repository a workflow whose token has these permissions,
// named as in a workflow's file: "pull-requests": "write".
func (r *Repo) SetWorkflow(granted map[string]string) {
	defer r.s.lock()()
	r.workflow = &workflow{permissions: permissions{"metadata": read}}
	for name, has := range granted {
		r.workflow.permissions[strings.ReplaceAll(name, "-", "_")] = level(has)
	}
}

// startWorkflow queues a job for an event, unless a workflow's own token caused that.
func (r *Repo) startWorkflow(name, action string, sender *account, payload []byte) {
	if r.workflow == nil || sender == r.s.actions {
		return
	}
	switch {
	case name == "pull_request" && action != "stacked":
		name = "pull_request_target"
	case name == "issue_comment", name == "push", name == "merge_group" && action == "checks_requested":
	default:
		return
	}
	r.workflow.waiting = append(r.workflow.waiting, Job{ID: r.s.nextID(), Event: name, Payload: payload})
}

// Schedule queues a job as the workflow's timer does. Its payload names no repository.
func (r *Repo) Schedule() {
	defer r.s.lock()()
	r.workflow.waiting = append(r.workflow.waiting, Job{ID: r.s.nextID(), Event: "schedule", Payload: []byte(`{"schedule": "17 * * * *"}`)})
}

// TakeJob returns the oldest job that waits, with a new token.
func (r *Repo) TakeJob() (job Job, found bool) {
	defer r.s.lock()()
	w := r.workflow
	if len(w.waiting) == 0 {
		return Job{}, false
	}
	job, w.waiting = w.waiting[0], w.waiting[1:]
	job.Token = "ghs_" + rand.Text()
	r.s.tokens[job.Token] = &credential{user: r.s.actions, installation: &installation{id: job.ID, org: r.owner}, only: r,
		permissions: maps.Clone(w.permissions), expires: time.Now().Add(24 * time.Hour)}
	return job, true
}

// EndJob ends a job's token.
func (r *Repo) EndJob(token string) {
	defer r.s.lock()()
	delete(r.s.tokens, token)
}
