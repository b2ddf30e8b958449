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
	At      time.Time   `json:"at"`
	Input   *gate.Input `json:"input,omitempty"`  // a command, a report, closing or, with Tamper, a forged status
	Hint    *gate.Pull  `json:"hint,omitempty"`   // the pull request as a delivery had it
	Push    *gate.Push  `json:"push,omitempty"`   // with Hint: who pushed its head
	Touch   *Touch      `json:"touch,omitempty"`  // someone edited or deleted a comment
	Trace   Trace       `json:"trace,omitzero"`   // of Touch, or of an Input that is a forgery or closing
	Inspect bool        `json:"check,omitempty"`  // compare the forge's status and comments with what the bot wrote
	Missed  bool        `json:"missed,omitempty"` // deliveries before At are known to be lost
	// Reviewed comes with Inspect: a review may hold commands that its delivery doesn't.
	Reviewed bool `json:"reviewed,omitempty"`
}

// CommentInput returns the id of the input that a comment's command makes.
func CommentInput(comment int64) string { return fmt.Sprintf("comment/%d", comment) }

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

// InspectNow has the pull request inspected. Requests that are still waiting count as one.
func (p PullID) InspectNow(tx *store.Tx, now time.Time) {
	p.InspectNextTime(tx, now)
	p.Job().Schedule(tx, now)
}

// InspectNextTime is InspectNow for a job that is failing, whose retry must not come sooner.
func (p PullID) InspectNextTime(tx *store.Tx, now time.Time) {
	p.Inbox().Add(tx, "sweep", Note{At: now, Inspect: true})
}

// NoteMissed has the next look inspect the pull request, knowing that deliveries were lost.
// Each is a note of its own, so that a look under way can't use up a later one.
func (p PullID) NoteMissed(tx *store.Tx, now time.Time) {
	p.Inbox().Add(tx, uniqueStamp(now), Note{At: now, Inspect: true, Missed: true})
}

// RepoNote is an entry of a repository's inbox: something that is not about one pull request.
type RepoNote struct {
	At      time.Time   `json:"at"`             // it waits until then
	Since   time.Time   `json:"since,omitzero"` // when it was first due, once it has failed
	Event   forge.Event `json:"event,omitzero"`
	Again   bool        `json:"again,omitempty"`  // Event has been dealt with before
	Verify  *StatusID   `json:"verify,omitempty"` // a status that a late write may have overwritten
	Inspect int         `json:"check,omitempty"`  // a pull request on which a late write may have left a comment
	Denied  string      `json:"denied,omitempty"` // the gate.DenialKey of a change that has been denied
	Groups  bool        `json:"groups,omitempty"` // compare the merge queues with the forge's
}

// RepoInbox lists what has arrived for the repository and is not yet applied.
func (r RepoID) RepoInbox() List[RepoNote] { return List[RepoNote]("news/" + r.String()) }

// PostRepoNote puts a note into the repository's inbox, to be dealt with at a time.
func (r RepoID) PostRepoNote(tx *store.Tx, note RepoNote, at time.Time) {
	note.At = at
	r.RepoInbox().Add(tx, uniqueStamp(at), note)
	Job{Repo: r, Task: TaskRepo}.Schedule(tx, at)
}

// ScheduleRechecks posts the note three times over the next minute. It is for
// what may yet happen at the forge, where no lock reaches: a request from a
// worker that has died or stalled can still land, on top of what came after it.
func (r RepoID) ScheduleRechecks(tx *store.Tx, note RepoNote) {
	for _, delay := range []time.Duration{3 * time.Second, 15 * time.Second, time.Minute} {
		r.PostRepoNote(tx, note, time.Now().Add(delay))
	}
}

// WorkQueue holds the jobs that keep the forge in step with the rules.
const WorkQueue = "work"

// Task is a kind of job.
type Task string

// The tasks.
const (
	TaskPull  Task = "pull"  // reconcile a pull request
	TaskRepo  Task = "news"  // work through a repository's inbox
	TaskSweep Task = "sweep" // sweep a repository
	TaskBasis Task = "basis" // queue the pull requests whose verdicts a push has outdated

	TaskLandings Task = "landings" // account for what has reached a repository's gated branches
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
