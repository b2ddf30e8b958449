package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
)

// checkout is a clone, made with no user's git settings.
type checkout struct {
	*trial
	dir string
}

// newCheckout clones a history whose first commit has so many files, and whose
// later commits change as many as edits says.
func newCheckout(b *trial, files, lines int, edits []int) checkout {
	var script bytes.Buffer
	for n, count := range append([]int{files}, edits...) {
		fmt.Fprintf(&script, "commit refs/heads/main\ncommitter agent <agent@example.com> %d +0000\ndata 7\nUpdate\n", 1_700_000_000+n)
		for f := range count {
			at := (n*37 + f) % files
			text := source(at, n, lines)
			fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", pathOf(at), len(text), text)
		}
	}
	c := checkout{b, b.TempDir()}
	c.run(0, nil, "git", "init", "--quiet", "--bare", "--initial-branch=main", "origin")
	c.run(0, script.Bytes(), "git", "-C", "origin", "fast-import", "--quiet")
	c.run(0, nil, "git", "-C", "origin", "repack", "-adfq")
	c.run(0, nil, "git", "clone", "--quiet", "origin", "clone")
	c.dir = filepath.Join(c.dir, "clone")
	return c
}

func (c checkout) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = c.dir, append(rig.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return cmd
}

func (c checkout) run(code int, stdin []byte, args ...string) (seconds float64) {
	cmd := c.command(args...)
	var complaint strings.Builder
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &complaint
	began := time.Now()
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != code {
		c.Fatalf("%q: %v, want exit code %d\n%s", args, err, code, &complaint)
	}
	return time.Since(began).Seconds()
}

// race runs the command and git's in turn, and reports their medians.
func (c checkout) race(what string, code int, command, git string, target float64) {
	var ours, gits []float64
	for range 11 {
		gits = append(gits, c.run(0, nil, strings.Fields(git)...))
		ours = append(ours, c.run(code, nil, c.path, command))
	}
	c.atMost(fmt.Sprintf("%s %s: times `%s`", command, what, git), median(ours)/median(gits), target)
	c.also("  its own time (ms)", 1000*median(ours))
}

func BenchmarkCheck(b *testing.B) { inTurn(b, check) }

func check(b *trial) {
	c := newCheckout(b, 50_000, fileLines, nil)
	for i := range mass {
		for _, name := range []string{pathOf(i * 100), pathOf(i*100) + ".new"} {
			if err := os.WriteFile(filepath.Join(c.dir, name), []byte(source(i, 1, fileLines)), 0o600); err != nil {
				b.Fatal(err)
			}
		}
	}
	// git reads again every file that is no older than the index, to the second.
	time.Sleep(time.Second)
	c.run(0, nil, "git", "status")
	c.race("on 50,000 files", 42, "check", "git status", 3)
}

func BenchmarkCalibrate(b *testing.B) { inTurn(b, calibrate) }

func calibrate(b *trial) {
	var edits []int
	for range 50 {
		edits = append(edits, 1, 1, 2, 2, 3, 4, 6, 8, 15, 40)
	}
	// git's time grows with the files' length, and calibrate's doesn't.
	for _, lines := range []int{fileLines, 200} {
		newCheckout(b, treeFiles, lines, edits).race(fmt.Sprintf("on files of %d lines", lines), 0, "calibrate", "git log --numstat -500", 1)
	}
}

// BenchmarkHook times the whole process, which an agent waits for before every shell command.
func BenchmarkHook(b *testing.B) { inTurn(b, hook) }

func hook(b *trial) {
	if !b.hasCommand("hook") {
		return
	}
	const request = `{"hook_event_name": "PreToolUse", "tool_name": "Bash", "permission_mode": "default",
		"tool_input": {"command": "cd web && npm test -- --run 2>&1 | tail -20; git status --short"}}`
	// The only git on PATH leaves a file if it is run.
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n: >\"$0.ran\"\nexit 1\n"), 0o700); err != nil {
		b.Fatal(err)
	}
	var waited, worked []float64
	for range 101 {
		cmd := exec.Command(b.path, "hook", "run", "claude")
		cmd.Dir, cmd.Env, cmd.Stdin = dir, append(rig.Environ(), "PATH="+dir), strings.NewReader(request)
		began := time.Now()
		if said, err := cmd.CombinedOutput(); err != nil || len(said) > 0 {
			b.Fatalf("%v: %s", err, said)
		}
		waited = append(waited, 1000*time.Since(began).Seconds())
		worked = append(worked, 1000*(cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()).Seconds())
	}
	if _, err := os.Stat(filepath.Join(dir, "git.ran")); err == nil {
		b.Fatal("git was run")
	}
	b.atMost("an agent's hook, for a command that doesn't push (ms)", median(waited), 30)
	b.also("  its CPU time (ms)", median(worked))
}
