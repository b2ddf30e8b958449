package git

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"humangate/config"
	"humangate/gate"
)

const (
	meaningPolicy = `
routine: [workflows, lockfiles, notes, versions]
light: [tests/]
guards: [agent-files, install-scripts, dependency-sources, binaries, removed-tests, huge-files, new-dependencies]
`
	workflowPath = ".github/workflows/ci.yml"
)

// workflowOf has two steps, far enough apart for git to merge an edit of each.
func workflowOf(first, last string) revision {
	return plain("on: push\njobs:\n  test:\n    steps:\n      - uses: " + first + "\n" + strings.Repeat("      - run: make\n", 5) + "      - uses: " + last + "\n")
}

func reasonsOf(j judged) (texts []string) {
	for _, reason := range gate.Reasons(j.policy, j.Change) {
		texts = append(texts, reason.String())
	}
	return texts
}

func wantReason(t *testing.T, j judged, part string) {
	t.Helper()
	if got := strings.Join(reasonsOf(j), "\n"); !strings.Contains(got, part) {
		t.Errorf("the reasons lack %q:\n%s", part, got)
	}
}

func TestTheRulesGetTheirBlobsInOneFetch(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{string(gate.PolicyPath): plain(meaningPolicy), workflowPath: workflowOf("a/b@v1", "c/d@v1"),
		"package.json": plain(`{"version": "1.0.0"}`), "other/package.json": plain(`{"dependencies": {"a": "1.0.0"}}`)})
	o.judge(base)
	head := o.commit("topic", revisions{workflowPath: workflowOf("a/b@v2", "c/d@v1"), "empty": plain(""),
		"package.json": plain(`{"version": "1.0.0", "dependencies": {"a": "1.0.0"}}`)}, base)
	before := o.asked("command=fetch")
	wantSame(t, reasonsOf(o.judge(head)), nil)
	wantSame(t, o.asked("command=fetch")-before, 2) // the commit, and the blobs
	wantSame(t, reasonsOf(o.judge(head)), nil)
	wantSame(t, o.asked("command=fetch")-before, 2)
}

func TestARoutineRuleJudgesTheMergeThatGitMakes(t *testing.T) {
	t.Parallel()
	for _, f := range []format{formatSHA1, formatSHA256} {
		o := newOriginOf(t, f)
		const other = ".github/workflows/other.yml"
		old := workflowOf("a/b@v1", "c/d@v1")
		base := o.commit("main", revisions{string(gate.PolicyPath): plain(meaningPolicy), workflowPath: old, other: old})
		head := o.commit("topic", revisions{workflowPath: workflowOf("a/b@v2", "c/d@v1"), other: workflowOf("a/b@v3", "c/d@v1")}, base)

		tip := o.commit("main", revisions{workflowPath: workflowOf("a/b@v1", "e/f@v1")}, base)
		wantSame(t, reasonsOf(o.judge(head)), nil)

		o.commit("main", revisions{other: workflowOf("a/b@v4", "c/d@v1")}, tip)
		for range 2 { // the second time from memory
			j := o.judge(head)
			wantSame(t, []gate.Routine{j.Files[0].Routine, j.Files[1].Routine}, []gate.Routine{gate.RoutineWorkflows, ""})
			wantReason(t, j, "can't be merged")
		}
	}
}

func TestARememberedMergeIsMadeAgainForANewReader(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	manifest := func(section, last string) revision {
		return plain("{\"" + section + "\": {\n" + "\"a\": \"1\",\n\"b\": \"2\",\n\"c\": \"3\",\n" + last + "\n}}\n")
	}
	base := o.commit("main", revisions{string(gate.PolicyPath): plain("routine: [versions]"), "package.json": manifest("notes", `"d": "4"`)})
	head := o.commit("topic", revisions{"package.json": manifest("notes", `"postinstall": "4"`)}, base)
	tip := o.commit("main", revisions{"package.json": manifest("scripts", `"d": "4"`)}, base)
	wantSame(t, reasonsOf(o.judge(head)), nil)
	o.commit("main", revisions{string(gate.PolicyPath): plain("guards: [install-scripts]")}, tip)
	wantReason(t, o.judge(head), "`postinstall`")
}

func TestAFetchThatFailsIsAnErrorAndNoVerdict(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{string(gate.PolicyPath): plain(meaningPolicy)})
	o.judge(base)
	head := o.commit("topic", revisions{"a.txt": plain("text\n")}, base)
	blob := o.git("", "rev-parse", head+":a.txt")
	o.interfere(func(w http.ResponseWriter, _ *http.Request, body string) bool {
		if strings.Contains(body, blob) {
			w.WriteHeader(http.StatusBadRequest)
		}
		return strings.Contains(body, blob)
	})
	if j, err := o.tryJudge(head); err == nil {
		t.Errorf("judged: %q", reasonsOf(j))
	}
	o.interfere(nil)
	wantSame(t, reasonsOf(o.judge(head)), nil)
}

func TestABlobTooLargeToFetchGatesAndHidesNoOther(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	o.mirrors.limits.blobs = 20_000
	j := o.judge(o.propose(revisions{string(gate.PolicyPath): plain(meaningPolicy)},
		revisions{"large": plain(noise(100_000)), "small": plain("text\n")}))
	wantSame(t, []bool{len(j.Files[0].Findings) > 0, len(j.Files[1].Findings) > 0}, []bool{true, false})
}

func TestAPinIsRoutineOnlyIfItsTagPointsThere(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	pin := strings.Repeat("ab", 20)
	base := o.commit("main", revisions{workflowPath: workflowOf("a/b@v1", "c/d@v1")})
	head := o.commit("topic", revisions{workflowPath: workflowOf("a/b/path@"+pin+" # v2", "c/d@v1")}, base)
	bump := o.commit("bump", revisions{workflowPath: workflowOf("a/b@"+pin+" # v2", "c/d@v1")}, base)
	p, err := config.ParsePolicy([]byte(meaningPolicy))
	noError(t, err)
	r := o.borrow(formatSHA1)
	type confirmer = func(ctx context.Context, repo, tag, commit string) error
	judge := func(head string, tag confirmer) judged {
		c, err := r.Change(t.Context(), Query{Head: head, Target: base, Rules: base, Policy: p, Tag: tag})
		noError(t, err)
		return judged{Change: c, policy: p}
	}
	answer := func(err error) confirmer {
		return func(_ context.Context, repo, tag, commit string) error {
			wantSame(t, []string{repo, tag, commit}, []string{"a/b", "v2", pin})
			return err
		}
	}
	wantSame(t, reasonsOf(judge(bump, answer(nil))), nil)
	wantReason(t, judge(head, answer(nil)), "is not routine")
	wantReason(t, judge(bump, answer(errors.New("the site is down"))), "the site is down")
	wantReason(t, judge(bump, nil), "the bot may confirm it")

	commits, err := r.History(t.Context(), bump, 1, p, func() {})
	noError(t, err)
	wantSame(t, []int{commits[0].Assumed, len(gate.Reasons(p, commits[0].Change))}, []int{1, 0})
}

// A change that waits while it holds one of the store's slots starves the others, or deadlocks with them.
func TestAChangeHoldsNoProcessWhileItWaits(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{workflowPath: workflowOf("a/b@v1", "c/d@v1"), "package.json": plain(`{}`)})
	head := o.commit("topic", revisions{workflowPath: workflowOf("a/b@"+strings.Repeat("ab", 20)+" # v2", "c/d@v1"),
		"package.json": plain(`{"dependencies": {"a": "1.0.0"}}`)}, base)
	p, err := config.ParsePolicy([]byte(meaningPolicy))
	noError(t, err)
	r := o.borrow(formatSHA1)
	noError(t, r.slots.Acquire(t.Context(), maxProcesses-1))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	c, err := r.Change(ctx, Query{Head: head, Target: base, Rules: base, Policy: p, Tag: func(context.Context, string, string, string) error {
		if !r.slots.TryAcquire(1) {
			return errors.New("the slot is held")
		}
		r.slots.Release(1)
		return nil
	}})
	noError(t, err)
	wantSame(t, c.Files[0].NotRoutine, "")
	wantSame(t, len(c.Findings()), 1)
}

func TestHistoryJudgesMeaningAsChangeWould(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	ids := []string{o.commit("main", revisions{workflowPath: workflowOf("a/b@v1", "c/d@v1")})}
	for n := range 2 * historyRun {
		// Each dependency comes in a new manifest, and every third is one that an earlier manifest has.
		files := revisions{fmt.Sprintf("p%d/package.json", n): plain(fmt.Sprintf(`{"dependencies": {"d%d": "1.0.%d"}}`, n-n%3/2, n))}
		if n%2 == 0 {
			files[workflowPath] = workflowOf(fmt.Sprintf("a/b@v%d", n%6), "c/d@v1")
		}
		ids = append(ids, o.commit("main", files, ids[n]))
	}
	p, err := config.ParsePolicy([]byte(meaningPolicy))
	noError(t, err)
	tip, ticks, findings := ids[len(ids)-1], new(atomic.Int64), 0
	commits, err := o.borrow(formatSHA1).History(t.Context(), tip, 99, p, func() { ticks.Add(1) })
	noError(t, err)
	r := o.borrow(formatSHA1)
	for i, c := range commits {
		want, err := r.Change(t.Context(), Query{Head: c.ID, Target: ids[len(ids)-2-i], Rules: tip, Policy: p})
		noError(t, err)
		wantSame(t, c.Change, want)
		findings += len(want.Findings())
	}
	wantSame(t, []int{int(ticks.Load()), findings}, []int{16, 11})
}

func TestVendoredAttributesThatLandUnreadBlockNoLaterChange(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	base := o.commit("main", revisions{string(gate.PolicyPath): plain("routine: [go-vendor]"), ".gitattributes": plain("*.gen linguist-generated\n"),
		"vendor/a/.gitattributes": plain(strings.Repeat("\n", maxAttributeBytes+1))})
	head := o.commit("topic", revisions{"a.gen": plain("1"), "vendor/a/b.gen": plain("2")}, base)
	j := o.judge(head)
	wantFiles(t, j.Change, "generated added a.gen", "ordinary added vendor/a/b.gen")
	commits, err := o.borrow(formatSHA1).History(t.Context(), head, 1, j.policy, func() {})
	noError(t, err)
	wantSame(t, commits[0].Change, j.Change)
}
