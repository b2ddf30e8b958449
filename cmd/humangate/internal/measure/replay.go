package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"humangate/gate"
)

const commits = 500

// report is what is needed of the JSON of "humangate calibrate", and what the run took.
type report struct {
	Commits, Gated, Threshold int
	GatedCommits              []gatedCommit `json:"gated_commits"`

	wall, cpu time.Duration
}

type gatedCommit struct{ Commit string }

func (r report) verdict(commit string) string {
	return lo.Ternary(slices.Contains(r.GatedCommits, gatedCommit{commit}), "gated", "clear")
}

// result is one repository under the three policies.
type result struct {
	replayed                    []string
	byDefault, byInit, byPolicy report
}

// measure replays the history that leads to commit, in the new folder dir.
func measure(ctx context.Context, program, clone, commit, dir string) (r result, err error) {
	if err := borrow(ctx, clone, commit, dir); err != nil {
		return r, err
	}
	list, err := git(ctx, dir, "rev-list", "--first-parent", "--min-parents=1", fmt.Sprint("--max-count=", commits), "HEAD")
	if err != nil {
		return r, err
	}
	if r.replayed = strings.Fields(string(list)); len(r.replayed) < commits {
		return r, fmt.Errorf("%s has only %d of the %d commits; run `git fetch --unshallow` there", clone, len(r.replayed), commits)
	}
	if r.byDefault, err = calibrate(ctx, program, dir); err != nil {
		return r, err
	}
	if err := os.WriteFile(filepath.Join(dir, "fixed.yml"), policyText, 0o600); err != nil {
		return r, err
	}
	if r.byPolicy, err = calibrate(ctx, program, dir, "--policy", "fixed.yml"); err != nil {
		return r, err
	}
	if _, err := output(dir, exec.CommandContext(ctx, program, "init")); err != nil {
		return r, err
	}
	r.byInit, err = calibrate(ctx, program, dir, "--policy", string(gate.PolicyPath))
	return r, err
}

func calibrate(ctx context.Context, program, dir string, args ...string) (r report, _ error) {
	cmd, start := exec.CommandContext(ctx, program, append([]string{"calibrate", "--json"}, args...)...), time.Now()
	out, err := output(dir, cmd)
	if err != nil {
		return r, err
	}
	r.wall, r.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	err = json.Unmarshal(out, &r)
	return r, err
}

// check fails unless the case was replayed, and came out as listed.
func (r result) check(k knownCase) error {
	if !slices.Contains(r.replayed, k.Commit) {
		return fmt.Errorf("%s %.7s is not among the commits that were replayed", k.Repo, k.Commit)
	}
	if byDefault, byPolicy := r.byDefault.verdict(k.Commit), r.byPolicy.verdict(k.Commit); byDefault != k.Default || byPolicy != k.Want {
		return fmt.Errorf("%s %.7s is %s by default and %s under the fixed policy, but is listed as %s and %s (%s)",
			k.Repo, k.Commit, byDefault, byPolicy, k.Default, k.Want, k.Why)
	}
	return nil
}
