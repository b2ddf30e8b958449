package records

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
)

// Note is an entry of a pull request's inbox. Even an empty one is a reason to look.
type Note struct {
	At    time.Time   `json:"at"`
	Input *gate.Input `json:"input,omitempty"`
	Hint  *gate.Pull  `json:"hint,omitempty"`  // the pull request as a delivery had it
	Touch *Touch      `json:"touch,omitempty"` // someone edited or deleted a comment
	Trace Trace       `json:"trace,omitzero"`  // of Touch, or of an Input that is a forgery or closing
	Check bool        `json:"check,omitempty"` // compare the status and comments with what they should be
}

// Touch is an edit or deletion of someone else's comment, which may be the card.
type Touch struct {
	Comment  int64       `json:"comment"`
	Author   int64       `json:"author"`
	By       gate.Person `json:"by"`
	Deleted  bool        `json:"deleted,omitempty"`
	CardLike bool        `json:"card_like,omitempty"`
}

// Inbox lists what has arrived for the pull request and is not yet applied.
func (p PullID) Inbox() List[Note] { return List[Note]("inbox/" + p.String()) }

// Post puts a note into the pull request's inbox, and has it looked at.
func (p PullID) Post(tx *store.Tx, note Note) {
	p.Inbox().Add(tx, uniqueStamp(note.At), note)
	p.Job().Schedule(tx, note.At)
}

// PostInput is Post for a command or a report.
func (p PullID) PostInput(tx *store.Tx, in gate.Input) { p.Post(tx, Note{At: in.At, Input: &in}) }

// PostSweep asks for a check. Sweeps that find it still waiting add nothing.
func (p PullID) PostSweep(tx *store.Tx, now time.Time) {
	p.CheckNextTime(tx, now)
	p.Job().Schedule(tx, now)
}

// CheckNextTime is PostSweep for a run that is failing, whose retry must keep its pace.
func (p PullID) CheckNextTime(tx *store.Tx, now time.Time) {
	p.Inbox().Add(tx, "sweep", Note{At: now, Check: true})
}

// News is an entry of a repository's inbox: something that is not about one pull request.
type News struct {
	At     time.Time   `json:"at"` // it waits until then
	Event  forge.Event `json:"event,omitzero"`
	Again  bool        `json:"again,omitempty"`  // Event has been dealt with before
	Verify *Spot       `json:"verify,omitempty"` // a status that a late write may have overwritten
	Check  int         `json:"check,omitempty"`  // a pull request on which a late write may have left a comment
	Denied string      `json:"denied,omitempty"` // the gate.DenialKey of a change that has been denied
	Groups bool        `json:"groups,omitempty"` // compare the merge queues with the forge's
}

// News lists what has arrived for the repository and is not yet applied.
func (r RepoID) News() List[News] { return List[News]("news/" + r.String()) }

// PostNews puts news into the repository's inbox, and has it looked at, at a time.
func (r RepoID) PostNews(tx *store.Tx, news News, at time.Time) {
	news.At = at
	r.News().Add(tx, uniqueStamp(at), news)
	Job{Repo: r, Task: TaskNews}.Schedule(tx, at)
}

// WorkQueue holds the jobs that keep the forge in step with the rules.
const WorkQueue = "work"

// Task is a kind of job.
type Task string

// The tasks.
const (
	TaskPull  Task = "pull"
	TaskNews  Task = "news"
	TaskSweep Task = "sweep"
)

// Job is a job of [WorkQueue].
type Job struct {
	Repo   RepoID
	Task   Task
	Number int // for TaskPull
}

// Job returns the job that reconciles the pull request.
func (p PullID) Job() Job { return Job{p.RepoID, TaskPull, p.Number} }

// Schedule makes the job due at a time, unless it is due sooner.
func (j Job) Schedule(tx *store.Tx, at time.Time) {
	id := j.Repo.String() + "/" + string(j.Task)
	if j.Task == TaskPull {
		id += "/" + strconv.Itoa(j.Number)
	}
	tx.Schedule(WorkQueue, id, at)
}

// ParseJob reads a job's id.
func ParseJob(id string) (j Job, err error) {
	fields := strings.ReplaceAll(id, "/", " ") + " 0"
	if _, err = fmt.Sscan(fields, &j.Repo.Forge, &j.Repo.ID, &j.Task, &j.Number); err != nil {
		return j, fmt.Errorf("%q is no job: %w", id, err)
	}
	return j, nil
}
