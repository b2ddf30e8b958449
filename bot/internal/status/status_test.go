package status

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"humangate/bot/internal/bottest"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/forge"
	"humangate/gate"
	"humangate/internal/forgetest/fakeforge"
)

// flaky fails every post on one commit.
type flaky struct {
	Forge
	commit string
	err    error
}

func (f *flaky) SetStatus(ctx context.Context, repo forge.Repo, commit, name string, status gate.Status) error {
	if commit == f.commit {
		return f.err
	}
	return f.Forge.SetStatus(ctx, repo, commit, name, status)
}

type scene struct {
	*bottest.Scene
	t         *testing.T
	forge     *flaky
	publisher Publisher
	journals  map[int]*records.Journal
	groups    []records.Group
}

func newScene(t *testing.T) *scene {
	s := &scene{Scene: bottest.New(t, fakeforge.GitHub), t: t, journals: map[int]*records.Journal{}}
	s.forge = &flaky{Forge: s.Forge}
	s.publisher = Publisher{Forge: s.forge, Store: s.Store, Log: bottest.Log}
	return s
}

func (s *scene) commit(text string) string {
	id := s.Repo.Commit(s.Repo.Tip("main"), map[string]string{"file": text})
	s.Repo.Push(s.Agent, text, id)
	return id
}

func (s *scene) pull(number int, head string) gate.Pull {
	return gate.Pull{Number: number, Author: s.Agent, Head: head, Target: "main"}
}

// verdict returns what a pull request has to say, and its journal with the statuses that this claims.
func (s *scene) verdict(pull gate.Pull, state gate.State) (*records.Journal, *Verdict) {
	v := &Verdict{Repo: s.Known, Number: pull.Number, Pull: pull, State: state, Groups: s.groups}
	if state.Green() {
		v.Status = gate.NewStatus(gate.Success, string(state), "")
	} else if state != "" {
		v.Status = gate.NewStatus(gate.Failure, string(state), "")
	}
	if s.journals[pull.Number] == nil {
		s.journals[pull.Number] = s.Journal(pull.Number)
	}
	j := s.journals[pull.Number]
	j.Statuses = v.AddStatuses(j.Statuses)
	return j, v
}

func (s *scene) try(pull gate.Pull, state gate.State) (Result, error) {
	j, v := s.verdict(pull, state)
	return s.publisher.Publish(s.t.Context(), j, v)
}

func (s *scene) publish(pull gate.Pull, state gate.State) {
	s.t.Helper()
	result, err := s.try(pull, state)
	bottest.Must(s.t, errors.Join(err, result.Unfinished))
}

// want checks every status that was ever posted on a commit.
func (s *scene) want(commit string, want ...gate.Signal) {
	s.t.Helper()
	var got []gate.Signal
	for _, status := range s.Repo.Statuses() {
		if status.Commit == commit {
			got = append(got, status.Signal)
		}
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("the commit has had %v, want %v", got, want)
	}
}

func TestOnlyWhatDiffersIsPostedAndOnlyGreenIsTakenBack(t *testing.T) {
	s := newScene(t)
	green, red, merged := s.commit("green"), s.commit("red"), s.commit("merged")
	s.publish(s.pull(1, green), gate.Clear)
	s.publish(s.pull(1, green), gate.Clear)
	s.publish(s.pull(1, red), gate.Waiting)
	pull := s.pull(1, merged)
	s.publish(pull, gate.Approved)
	pull.Closed, pull.Merged = true, true
	s.publish(pull, "")
	s.want(green, gate.Success, gate.Pending)
	s.want(red, gate.Failure)
	s.want(merged, gate.Success)
	if left := s.journals[1].Statuses; len(left) > 0 {
		t.Errorf("it still claims %v", left)
	}
}

func TestTheWorstTwinWinsUnlessItIsAGuest(t *testing.T) {
	s := newScene(t)
	head := s.commit("shared")
	s.publish(s.pull(1, head), gate.Approved)
	guest := s.pull(2, head)
	guest.Author = s.Reader
	s.publish(guest, gate.Waiting)
	s.want(head, gate.Success)

	s.publish(s.pull(3, head), gate.Denied)
	s.publish(s.pull(3, head), "")
	s.want(head, gate.Success, gate.Failure, gate.Success)
	if due := s.Due(0); len(due) != 2 {
		t.Errorf("when one twin leaves, the jobs are %v", due)
	}
}

func TestAGroupIsGreenOnlyWhileEveryMemberIsAsItWasQueued(t *testing.T) {
	s := newScene(t)
	one, two, group := s.commit("one"), s.commit("two"), s.commit("group")
	s.groups = []records.Group{{Group: forge.Group{Head: group, Target: "main"}, Members: []int{1, 2}}}
	s.publish(s.pull(1, one), gate.Clear)
	s.publish(s.pull(2, two), gate.Clear)
	s.publish(s.pull(1, s.commit("pushed")), gate.Clear)
	s.want(group, gate.Pending, gate.Success, gate.Failure)
}

func TestAFailureOnOneCommitKeepsNoOtherWrong(t *testing.T) {
	s := newScene(t)
	first, second, third := s.commit("first"), s.commit("second"), s.commit("third")
	s.publish(s.pull(1, first), gate.Clear)
	s.forge.commit, s.forge.err = second, errors.New("no answer")
	if _, err := s.try(s.pull(1, second), gate.Clear); err == nil {
		t.Error("the failed post is no error")
	}
	s.want(first, gate.Success, gate.Pending)

	// That green may have landed, so it must be taken back, however long that takes.
	if result, err := s.try(s.pull(1, third), gate.Waiting); err != nil || result.Unfinished == nil {
		t.Errorf("got %v, %v", result, err)
	}
	s.want(third, gate.Failure)
	s.forge.commit = ""
	s.publish(s.pull(1, third), gate.Waiting)
	s.want(second, gate.Pending)
	if due := s.Due(time.Minute); len(due) != 1 || due[0].Task != records.TaskRepo {
		t.Errorf("after an unclear post, the jobs are %v", due)
	}
}

func TestAWorkerThatHasLostItsJobPostsNothing(t *testing.T) {
	s := newScene(t)
	head := s.commit("head")
	s.publish(s.pull(1, head), gate.Waiting)
	s.journals[1].Job.Unlock()
	if _, err := s.try(s.pull(1, head), gate.Approved); !errors.Is(err, store.ErrLockLost) {
		t.Errorf("got %v", err)
	}
	s.want(head, gate.Failure)
}

func TestANotedClaimCountsOnlyIfItsTransactionIsApplied(t *testing.T) {
	for _, applied := range []bool{false, true} {
		s := newScene(t)
		head := s.commit("head")
		var tx store.Tx
		j, v := s.verdict(s.pull(1, head), gate.Waiting)
		noted := s.publisher.Note(t.Context(), j.Job, v, &tx)
		if applied {
			bottest.Must(t, j.Save(t.Context(), &tx))
		}
		noted.Release() // as when the commit fails, or only seems to
		s.want(head)
		s.publish(s.pull(2, head), gate.Clear)
		s.want(head, map[bool]gate.Signal{false: gate.Success, true: gate.Failure}[applied])
	}
}

func TestAClaimIsNotNotedOnAStatusThatIsBusyOrShared(t *testing.T) {
	s := newScene(t)
	head := s.commit("head")
	var first, second store.Tx
	j, v := s.verdict(s.pull(1, head), gate.Waiting)
	twinJournal, twin := s.verdict(s.pull(2, head), gate.Clear)
	v.Noted = s.publisher.Note(t.Context(), j.Job, v, &first)
	whileBusy := s.publisher.Note(t.Context(), twinJournal.Job, twin, &second)
	bottest.Must(t, j.Save(t.Context(), &first))
	_, err := s.publisher.Publish(t.Context(), j, v)
	bottest.Must(t, err)
	whenShared := s.publisher.Note(t.Context(), twinJournal.Job, twin, &second)
	if v.Noted == nil || whileBusy != nil || whenShared != nil || !second.Empty() {
		t.Fatalf("noted: the first %v, its twin %v and then %v", v.Noted, whileBusy, whenShared)
	}
	s.publish(twin.Pull, gate.Clear)
	if got := s.Repo.Status(head, "humangate").Signal; got != gate.Failure {
		t.Errorf("the status is %s", got)
	}
}

func TestVerifyPostsOnlyOverAnotherStatus(t *testing.T) {
	s := newScene(t)
	head := s.commit("head")
	verify := func() {
		bottest.Must(t, s.publisher.Verify(t.Context(), s.Job(), s.Known, ID(s.Known.Repo, head, "main")))
	}
	s.publish(s.pull(1, head), gate.Waiting)
	verify()
	s.Repo.PostStatus(s.Writer, head, "humangate", gate.Success)
	verify()
	s.want(head, gate.Failure, gate.Success, gate.Failure)
}

func TestTheLastStatusThatAForgeTakesIsRed(t *testing.T) {
	green := records.Claim{Claim: gate.Claim{Number: 1, State: gate.Clear, Status: gate.Status{Signal: gate.Success}}}
	for count, want := range map[int]gate.Signal{949: gate.Success, 950: gate.Error} {
		if got := Wanted(records.SharedStatus{Claims: []records.Claim{green}, Count: count}); got.Signal != want {
			t.Errorf("after %d posts: %+v", count, got)
		}
	}
}
