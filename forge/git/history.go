package git

import (
	"bufio"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"humangate/gate"
	"humangate/internal/meaning"
)

// Commit is one step of a branch's first-parent history.
type Commit struct {
	ID      string
	Subject string      // the author's words
	Change  gate.Change // against the first parent
	Time    time.Time   // when it was committed
	Assumed int         // how many tags of actions were taken to be what a workflow says
}

// step is a commit as the log has it.
type step struct {
	id, parent, subject string
	time                time.Time
	rows                []gate.Row
}

// History returns up to last commits that lead to tip, newest first, each with
// what [Repo.Change] would say of it under p and tip's attributes. A commit
// without a parent changes nothing that existed, and is left out. Unless p
// limits lines, only a commit that touches the policy costs processes of its own.
//
// Tags of actions are taken to be what a workflow says. Once a commit needs a
// person for one protected file, its other workflows are not tried for routine.
//
// progress is called once for each commit, perhaps from several goroutines.
func (r *Repo) History(ctx context.Context, tip string, last int, p gate.Policy, progress func()) ([]Commit, error) {
	var commits []Commit
	var changes [][]gate.Change // for each commit, under each side
	sides := p.Sides()
	for n, side := range sides {
		its, err := r.history(ctx, tip, last, side, lo.Ternary(n == len(sides)-1, progress, func() {}))
		if err != nil {
			return nil, err
		}
		if n == 0 {
			commits, changes = its, make([][]gate.Change, len(its))
		}
		for i, c := range its {
			changes[i], commits[i].Assumed = append(changes[i], c.Change), max(commits[i].Assumed, c.Assumed)
		}
	}
	for i := range commits {
		var err error
		if commits[i].Change, err = r.join(ctx, p, changes[i], commits[i].ID); err != nil {
			return nil, err
		}
	}
	return commits, nil
}

// history classifies the commits under a policy that has no base.
func (r *Repo) history(ctx context.Context, tip string, last int, p gate.Policy, progress func()) ([]Commit, error) {
	// Progress goes with the last step, which is the slowest.
	logged, judged := func() {}, func() {}
	switch {
	case p.Lines > 0: // counting the lines reports it
	case meaning.Applies(p):
		judged = progress
	default:
		logged = progress
	}
	steps, generated, err := r.steps(ctx, tip, last, p, logged)
	if err != nil {
		return nil, err
	}
	commits := make([]Commit, len(steps))
	changes := make([]*gate.Change, len(steps))
	for i, s := range steps {
		commits[i] = Commit{ID: s.id, Subject: s.subject, Change: gate.Classify(p, s.rows, generated, nil), Time: s.time}
		changes[i] = &commits[i].Change
		changes[i].Bases = []string{s.parent}
	}
	if err := r.pairRenames(ctx, changes...); err != nil {
		return nil, err
	}
	if meaning.Applies(p) {
		if err := r.judgeHistory(ctx, p, steps, commits, judged); err != nil {
			return nil, err
		}
	}
	if p.Lines == 0 {
		return commits, nil
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxProcesses)
	for _, c := range changes {
		group.Go(func() error {
			defer progress()
			return r.countLines(ctx, c)
		})
	}
	return commits, group.Wait()
}

// steps reads the log, and the attributes of every path in it.
func (r *Repo) steps(ctx context.Context, tip string, last int, p gate.Policy, progress func()) (steps []step, generated map[gate.Path]bool, err error) {
	if err := checkIDs(tip); err != nil {
		return nil, nil, err
	}
	group, both := errgroup.WithContext(ctx)
	group.Go(func() error {
		_, err := r.generated(both, tip, nil, p) // finds the .gitattributes files meanwhile
		return err
	})
	group.Go(func() error {
		c := command{args: []string{"log", "--first-parent", "--min-parents=1", "--max-count=" + strconv.Itoa(last),
			"--format=%H%x00%ct %P%x00%<(200,trunc)%s", "--diff-merges=first-parent",
			"--raw", "-z", "--no-renames", "--no-abbrev", "--ignore-submodules=none", "--no-mailmap", tip, "--"}}
		return r.run(both, c, func(out *bufio.Reader) (err error) {
			steps, err = readSteps(out, progress)
			return err
		})
	})
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	var rows []gate.Row
	for _, s := range steps {
		rows = append(rows, s.rows...)
	}
	generated, err = r.generated(ctx, tip, rows, p)
	return steps, generated, err
}

// readSteps parses a log: three fields for each commit, then two for each of its rows.
func readSteps(out *bufio.Reader, progress func()) (steps []step, err error) {
	err = eachRecord(out, func(first string) error {
		second, err := field(out, 0)
		if err != nil {
			return unexpected(err)
		}
		about, isRow := strings.CutPrefix(strings.TrimPrefix(first, "\n"), ":")
		switch f := strings.Split(about, " "); {
		case isRow && len(f) == 5 && len(steps) > 0:
			s := &steps[len(steps)-1]
			s.rows = append(s.rows, gate.Row{OldMode: f[0], NewMode: f[1], OldID: f[2], NewID: f[3], Path: gate.Path(second)})
		case isFullID(first):
			subject, err := field(out, 0)
			if err != nil {
				return unexpected(err)
			}
			committed, parents, _ := strings.Cut(second, " ")
			seconds, _ := strconv.ParseInt(committed, 10, 64) // git prints nothing for a date that it can't read
			parent, _, _ := strings.Cut(parents, " ")
			steps = append(steps, step{id: first, parent: parent, time: time.Unix(seconds, 0).UTC(), subject: strings.TrimSpace(subject)})
			progress()
		default:
			return fmt.Errorf("git log printed %.200q", first)
		}
		return nil
	})
	return steps, err
}
