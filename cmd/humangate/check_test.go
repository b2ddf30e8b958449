package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// countingCase is a change, and what the bot and check must both say of it.
type countingCase struct {
	Why                  string
	Base, Content, Move  map[string]string
	Write, Delete, Chmod []string
	Want                 counting
}

type counting struct {
	Counted, Scratch, Generated int
	Gated                       bool
}

func TestCheckCountsEveryCase(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../forge/git/testdata/counting.json")
	var file struct{ Cases []countingCase }
	if err := errors.Join(err, json.Unmarshal(text, &file)); err != nil || len(file.Cases) == 0 {
		t.Fatalf("read %d cases: %v", len(file.Cases), err)
	}
	for _, c := range file.Cases {
		t.Run(c.Why, func(t *testing.T) {
			t.Parallel()
			env, err := gitEnv(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			repo := countingRepo{t, t.TempDir(), append(env, "PATH="+os.Getenv("PATH"))}
			repo.apply(c)
			out, code := repo.run("humangate", "check", "--base", "main", "--json")
			var got struct {
				counting
				Changed int
				Files   []struct{ Path string }
			}
			if err := json.Unmarshal(out, &got); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			changed := c.Want.Counted + c.Want.Scratch + c.Want.Generated
			if got.counting != c.Want || got.Changed != changed || len(got.Files) != changed {
				t.Errorf("got %+v, want %+v", got, c.Want)
			}
			if want := map[bool]int{true: 42}[c.Want.Gated]; code != want {
				t.Errorf("exit code %d, want %d", code, want)
			}
		})
	}
}

type countingRepo struct {
	*testing.T
	dir string
	env []string
}

func (r countingRepo) apply(c countingCase) {
	for name, text := range c.Base {
		r.must(os.WriteFile(r.path(name), []byte(text), 0o600))
	}
	if out, code := r.run("sh", "-ec", "git init -q; git add -A; git commit -qm Start --allow-empty"); code != 0 {
		r.Fatalf("%s", out)
	}
	for _, name := range c.Write {
		r.must(os.WriteFile(r.path(name), []byte("new text of "+name+"\n"), 0o600))
	}
	for name, text := range c.Content {
		r.must(os.WriteFile(r.path(name), []byte(text), 0o600))
	}
	for from, to := range c.Move {
		r.must(os.Rename(r.path(from), r.path(to)))
	}
	for _, name := range c.Delete {
		r.must(os.Remove(r.path(name)))
	}
	for _, name := range c.Chmod {
		r.must(os.Chmod(r.path(name), 0o700))
	}
}

// path makes the file's folder too.
func (r countingRepo) path(name string) string {
	name = filepath.Join(r.dir, name)
	r.must(os.MkdirAll(filepath.Dir(name), 0o750))
	return name
}

func (r countingRepo) run(program string, args ...string) (output []byte, code int) {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		r.must(err)
	}
	return output, cmd.ProcessState.ExitCode()
}

func (r countingRepo) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}
