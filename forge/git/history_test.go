package git

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"humangate/gate"
)

// borrow reads the origin as the command line reads a checkout.
func (o *origin) borrow(f format) *Repo {
	r, err := Checkout{Objects: filepath.Join(o.dir, "objects"), Shallow: filepath.Join(o.dir, "shallow"), Format: string(f)}.Borrow(o.t.TempDir())
	noError(o.t, err)
	return r
}

func TestHistorySaysOfEachCommitWhatChangeWould(t *testing.T) {
	t.Parallel()
	for f, lines := range map[format]int{formatSHA1: 0, formatSHA256: 5} {
		o := newOriginOf(t, f)
		base, moved, back := revisions{".gitattributes": plain("*.gen linguist-generated\n")}, revisions{}, revisions{}
		for i, name := range oddNames {
			text := strings.Repeat(fmt.Sprintln("line of file", i), 9)
			base[name] = plain(text)
			moved[name], moved["to/"+name] = revision{}, plain(text+"more\n")
			back["to/"+name], back[name] = revision{}, plain(text)
		}
		ids := []string{o.commit("main", base)}
		side := o.commit("side", revisions{"side": plain("s\n")}, ids[0])
		for _, files := range []revisions{moved, nil, {"a.gen": plain("1"), "work/a": plain("2")}, back, {string(gate.PolicyPath): plain("nonsense")}} {
			ids = append(ids, o.commit("main", files, ids[len(ids)-1]))
		}
		tip := o.commit("main", revisions{"side": plain("s\n")}, ids[len(ids)-1], side)
		ids = append(ids, tip)

		r, p := o.borrow(f), gate.DefaultPolicy()
		p.Lines = lines
		var ticks atomic.Int64
		commits, err := r.History(t.Context(), tip, 99, p, func() { ticks.Add(1) })
		noError(t, err)
		wantSame(t, []int{len(commits), int(ticks.Load())}, []int{len(ids) - 1, len(ids) - 1})
		for i, c := range commits {
			want, err := r.Change(t.Context(), Query{Head: ids[len(ids)-1-i], Target: ids[len(ids)-2-i], Rules: tip, Policy: p})
			noError(t, err)
			wantSame(t, c.Change, want)
		}
		wantSame(t, commits[2].Change.Counts().Counted, len(oddNames))
	}
}
