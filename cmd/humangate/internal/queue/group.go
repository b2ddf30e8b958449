package queue

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/cmd/humangate/internal/pull"
	"humangate/cmd/humangate/internal/review"
	"humangate/forge/git"
	"humangate/gate"
)

// group is the gates that one reading and one answer cover.
type group struct {
	reading *review.Reading
	members []member // the first is the one that is shown
}

// member is a gate whose hashed content, by git's word, is what the group's reading shows.
type member struct {
	*entry
	beyond git.Patch // its files outside the hash that the reading lacks
}

var (
	digestForm = regexp.MustCompile(`^[0-9a-f]{12}$`)
	errSettled = errors.New("it no longer waits")
)

// live returns the verdict as it is now, or errSettled.
func (e *entry) live(ctx context.Context) (pull.Verdict, error) {
	v, err := e.Verdict(ctx, pull.Brief, func(v pull.Verdict) bool {
		return v.Marker.State == gate.Waiting || pull.Settled(v) && (v.Twin == 0 || v.Card != "")
	})
	switch {
	case err != nil:
		return v, err
	case v.Marker.State != gate.Waiting && v.Doubt != "":
		return v, fmt.Errorf("%s; try again in a moment", v.Doubt)
	case v.Marker.State != gate.Waiting:
		return v, fmt.Errorf("%w (%s)", errSettled, lo.CoalesceOrEmpty(v.Marker.State, v.State))
	case v.Blocked && v.Twin == 0:
		return v, fmt.Errorf("%w (nobody can approve it until the policy is repaired)", errSettled)
	case !digestForm.MatchString(v.Marker.Digest): // it goes into a comment in the user's name
		return v, errors.New("its card has been edited, and the bot is about to replace it; try again in a moment")
	}
	return v, nil
}

// join returns those of others that have the content of shown, whose change from git is c.
// The rest stay in the queue, and errs says why for those whose cards claim that content.
func join(ctx context.Context, shown *entry, c gate.Change, others []*entry) (members []member, errs []error) {
	hash := shown.seen.Marker.Hash
	if shown.alone || !pull.HashesContent(hash) {
		return nil, nil
	}
	alike := lo.Filter(others, func(e *entry, _ int) bool { return !e.alone && e.seen.Marker.Hash == hash })
	return each(alike, func(e *entry) ([]member, error) {
		v, err := e.live(ctx)
		if errors.Is(err, errSettled) || err == nil && v.Marker.Hash != hash {
			return nil, nil
		}
		m := member{entry: e}
		if err == nil {
			m.beyond, err = e.Beyond(ctx, v, c)
		}
		if err != nil {
			e.alone = true
			return nil, fmt.Errorf("%s comes by itself: %w", e, err)
		}
		e.seen.Verdict = v
		return []member{m}, nil
	})
}

// writeBeyond draws the files that only some members have, each version once.
func (g group) writeBeyond(out *cli.Terminal) {
	drawn := map[gate.Row]bool{}
	for _, m := range g.members {
		fresh := git.Patch{Change: m.beyond.Change}
		fresh.Change.Files = lo.Reject(m.beyond.Change.Files, func(f gate.File, _ int) bool {
			return lo.EveryBy(f.Rows, func(row gate.Row) bool { return drawn[row] })
		})
		if len(fresh.Change.Files) == 0 {
			continue
		}
		var paths []gate.Path
		for _, f := range fresh.Change.Files {
			paths = append(paths, f.Path)
			for _, row := range f.Rows {
				drawn[row] = true
			}
		}
		fresh.Files = lo.PickByKeys(m.beyond.Files, paths)
		out.Printf("\n%s\n", out.Bold(fmt.Sprintf("%s has the same change, and also this, outside the hash:", m)))
		g.reading.WriteFiles(out, fresh)
	}
}

// describe lists what an answer would cover, with all that the reading did not say of each gate.
func (g group) describe(term *cli.Terminal) {
	if len(g.members) > 1 {
		term.Println(term.Bold(fmt.Sprintf("%d gates have this change. One answer covers them all:", len(g.members))))
	}
	shown := g.members[0].seen
	for _, m := range g.members {
		v := m.seen
		facts := append([]string{"digest " + v.Marker.Digest}, m.notes()...)
		term.Println(gate.MarkOrder(gate.Visible(fmt.Sprintf("  %s by %s into %s (%s)", m, v.Pull.Author.Login, v.Pull.Target, strings.Join(facts, ", ")))))
		warn := func(text string) { term.Println(gate.MarkOrder("    " + term.Yellow(gate.Visible(text)))) }
		for _, reason := range lo.Without(review.Reasons(v.Card), review.Reasons(shown.Card)...) {
			warn("Also: " + reason)
		}
		for _, asked := range lo.Without(v.Asked, shown.Asked...) {
			warn(asked.By + " asked for changes at " + asked.Head)
			review.Quote(term, strings.Split(asked.Text, "\n"))
		}
		if files := len(m.beyond.Change.Files); files > 0 {
			warn("It differs in " + cli.Count(files, "file") + " outside the hash, shown at the end of the diff.")
			if missing := files - len(m.beyond.Files); missing > 0 {
				warn("Too large to show: " + cli.Count(missing, "file") + ". Read them in a checkout before you approve.")
			}
		}
		if m.passkey {
			warn("Approve it with your passkey at " + m.page())
		}
		if m.unsure != "" {
			warn("It may wait for others: " + m.unsure + ".")
		}
	}
}
