package git

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"humangate/gate"
)

const everyKey = "lines: 500\nroutine: [versions, lockfiles]\nlight: ['*.md']\nguards: [install-scripts, new-dependencies]\n"

// withoutProcesses does what the bot does for a head, while no git process can start.
func (o *origin) withoutProcesses(r *Repo, head string) Patch {
	o.t.Helper()
	ctx, cancel := context.WithTimeout(o.t.Context(), time.Minute)
	defer cancel()
	noError(o.t, r.slots.Acquire(ctx, maxProcesses))
	defer r.slots.Release(maxProcesses)

	m, err := o.mirrors.Fetch(ctx, o.want(head))
	noError(o.t, err)
	defer m.Release()
	tip := m.Tips["main"]
	file, err := m.Policy(ctx, tip)
	noError(o.t, err)
	wantSame(o.t, file.Problem, "")
	c, err := m.Change(ctx, Query{Head: head, Target: tip, Rules: tip, Policy: file.Policy, DefaultBranch: "main"})
	noError(o.t, err)
	p, err := m.Patch(ctx, c, 1<<20)
	noError(o.t, err)
	return p
}

func TestTheUsualChangeStartsNoProcess(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{".humangate.yml": plain(everyKey), "edit": plain(poem), "old": plain("same\n"), "package.json": plain("{}")})
	r := o.judge(base).repo
	o.commit("main", revisions{attributesFile: plain("*.pb.go linguist-generated\n")}, base)
	p := o.withoutProcesses(r, o.commit("topic", revisions{"edit": plain(poem + "seven\n"), "old": {}, "new": plain("same\n"), "a.pb.go": plain("x\n"),
		"image": plain("\x00"), "package.json": plain(`{"dependencies": {"left-pad": "1.0.0"}}`)}, base))

	wantFiles(t, p.Change, "generated added a.pb.go", "ordinary modified edit", "ordinary added image", "ordinary renamed new from old", "ordinary modified package.json")
	wantSame(t, linesByPath(p.Change)["edit"], gate.Lines{Added: 1})
	wantSame(t, len(p.Change.Files[4].Findings), 1)
}

func TestRenamesAndMergesAreNotRepeatedAfterAPushToTheTarget(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	manifest := func(name, script string) revision {
		return plain(fmt.Sprintf("{\n\"name\": %q,\n\"a\": 1,\n\"b\": 2,\n\"scripts\": {\"postinstall\": %q}\n}\n", name, script))
	}
	base := o.commit("main", revisions{".humangate.yml": plain(everyKey), "old": plain(poem), "package.json": manifest("one", "x")})
	head := o.commit("topic", revisions{".humangate.yml": plain(everyKey + "threshold: 99\n"), "old": {}, "new": plain(poem + "seven\n"),
		"package.json": manifest("one", "y")}, base)
	tip := o.commit("main", revisions{".humangate.yml": plain(strings.Replace(everyKey, "500", "400", 1)), "package.json": manifest("two", "x")}, base)
	j := o.judge(head)
	first, err := j.repo.Change(t.Context(), Query{Head: head, Target: tip, Rules: tip, Policy: j.policy, DefaultBranch: "main"})
	noError(t, err)
	wantFiles(t, first, "protected modified .humangate.yml", "ordinary renamed new from old", "ordinary modified package.json")
	wantSame(t, len(first.PolicyEdits[0].Loosens), 1)

	o.commit("main", revisions{"other": plain("x\n")}, tip)
	wantSame(t, o.withoutProcesses(j.repo, head).Change, first)
}

// BenchmarkWarmChange is a change of 12 files whose objects the mirror has.
func BenchmarkWarmChange(b *testing.B) {
	o := newOrigin(b)
	base, change := revisions{".humangate.yml": plain(everyKey), attributesFile: plain("*.pb.go linguist-generated\n")}, revisions{}
	for i := range 12 {
		var text strings.Builder
		for n := range 200 {
			fmt.Fprintf(&text, "\tvalue%d := compute(ctx, %d)\n", n, i)
		}
		name := fmt.Sprintf("src/d%d/f%d.go", i%3, i)
		base[name], change[name] = plain(text.String()), plain(strings.ReplaceAll(text.String(), "77 := ", "77 = "))
	}
	head := o.propose(base, change)
	j, tip := o.judge(head), o.commit("main", revisions{"other": plain("x\n")}, "main^0")
	o.judge(head)
	b.Run("judge", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := j.repo.Change(b.Context(), Query{Head: head, Target: tip, Rules: tip, Policy: j.policy})
			noError(b, err)
		}
	})
	b.Run("patch", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			o.patch(j, 1<<20)
		}
	})
}
