package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

// baselineVariable holds the absolute path of a second binary, to compare with.
const baselineVariable = "HUMANGATE_BENCH_BASELINE"

// trial is one benchmark on one binary.
type trial struct {
	*testing.B
	path     string
	baseline bool
	keys     bool // the policy has routine, light and guards
}

// inTurn runs a benchmark on the built binary, and then on the baseline if there is one.
func inTurn(b *testing.B, measure func(*trial)) {
	run := func(name, path string, baseline bool) {
		b.Run(name, func(b *testing.B) { measure(&trial{B: b, path: freshCopy(b, path), baseline: baseline}) })
	}
	run("built", rig.Binary(b), false)
	if path := os.Getenv(baselineVariable); path != "" {
		run("baseline", path, true)
	}
}

// withKeys is inTurn under a policy with routine, light and guards, for the binaries that know those keys.
func withKeys(b *testing.B, measure func(*trial)) {
	inTurn(b, func(b *trial) {
		if b.keys = true; b.knowsPolicy() {
			measure(b)
		} else if !b.baseline {
			b.Fatal("the built binary gates a small change under the benchmark's policy")
		}
	})
}

// freshCopy puts all binaries on a level: how many of a file's pages the kernel maps at once depends on how the file was written.
func freshCopy(b *testing.B, path string) string {
	copied := filepath.Join(b.TempDir(), "humangate")
	if said, err := exec.Command("cp", path, copied).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, said)
	}
	return copied
}

func checkProgram(path string) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.IsDir() {
		return fmt.Errorf("%s is a folder", path)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	said, err := exec.CommandContext(ctx, path, "--version").Output()
	if err != nil && !errors.As(err, new(*exec.ExitError)) {
		return err
	}
	if !bytes.HasPrefix(said, []byte("humangate ")) {
		return fmt.Errorf("%s is another program", path)
	}
	return nil
}

func TestCheckProgram(t *testing.T) {
	dir := t.TempDir()
	for name, mode := range map[string]os.FileMode{"humangate": 0o700, "other": 0o700, "plain": 0o600} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho "+name+" 1.0\n"), mode); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"humangate": "<nil>", "other": "is another program", "plain": "permission denied", "missing": "no such file", ".": "is a folder",
	} {
		if got := fmt.Sprint(checkProgram(filepath.Join(dir, name))); !strings.Contains(got, want) {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}

func (b *trial) hasCommand(name string) bool {
	help, err := exec.Command(b.path, "--help").Output()
	if err != nil {
		b.Fatal(err)
	}
	return regexp.MustCompile(`(?m)^  ` + name + ` `).Match(help)
}

// policy returns the files that hold the trial's policy.
func (b *trial) policy(more ...string) map[string]string {
	if b.keys {
		more = append(more, "routine: [workflows, lockfiles, notes, versions, go-vendor]", "light: [test/]",
			"guards: [agent-files, install-scripts, dependency-sources, binaries, removed-tests, huge-files]")
	}
	if len(more) == 0 {
		return nil
	}
	return rig.PolicyFile(more...)
}

// knowsPolicy reports whether `check` passes one new file under the policy. Under an invalid one it doesn't.
func (b *trial) knowsPolicy() bool {
	c := newCheckout(b, 1, 1, nil)
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	write(string(gate.PolicyPath), b.policy()[string(gate.PolicyPath)])
	c.run(0, nil, "git", "add", ".")
	c.run(0, nil, "git", "-c", "user.name=admin", "-c", "user.email=admin@example.com", "commit", "--quiet", "--message", "Add a policy")
	c.run(0, nil, "git", "push", "--quiet")
	write("new.txt", "new\n")
	return c.command(b.path, "check").Run() == nil
}

func (b *trial) note(what string, got float64, goal target) {
	if b.keys && !strings.HasPrefix(what, " ") {
		what = "with keys: " + what
	}
	figures.note(what, got, b.baseline, goal)
}

func (b *trial) atMost(what string, got, most float64)   { b.note(what, got, target{most: &most}) }
func (b *trial) atLeast(what string, got, least float64) { b.note(what, got, target{least: &least}) }
func (b *trial) also(what string, got float64)           { b.note(what, got, target{}) }
