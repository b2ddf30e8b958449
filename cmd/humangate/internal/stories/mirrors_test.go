package stories

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"humangate/cmd/humangate/internal/rig"
	"humangate/gate"
)

func TestADeletedOrCorruptMirrorCostsOnlyAFetch(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	pull := s.Add(rig.Files("src", 12))
	card := pull.Approve(s.Maintainer)

	scramble := func(path string) error {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		copy(text[len(text)/3:], bytes.Repeat([]byte{0xff}, len(text)/3))
		if err := os.Remove(path); err != nil { // packs are read-only
			return err
		}
		return os.WriteFile(path, text, 0o600)
	}
	for i, harm := range []struct {
		files string
		do    func(path string) error
	}{
		{"mirrors", os.RemoveAll},
		{"mirrors/*/objects/pack/*.pack", scramble},
		{"mirrors/*/objects/pack/*.idx", scramble},
		{"mirrors/*/objects/pack/*.pack", os.Remove},
		{"mirrors/*/HEAD", os.Remove},
	} {
		paths, err := filepath.Glob(filepath.Join(s.Bot.DataDir, harm.files))
		if err != nil || len(paths) == 0 {
			t.Fatalf("%s matches nothing: %v", harm.files, err)
		}
		for _, path := range paths {
			if err := harm.do(path); err != nil {
				t.Fatal(err)
			}
		}
		s.Amend(pull, map[string]string{"work/note.txt": fmt.Sprintln(i)})
		pull.WaitSignal(gate.Success)
		if now := pull.WaitState("approved"); now.GateID != card.GateID {
			t.Fatalf("after harm to %s the gate is %s, and was %s", harm.files, now.GateID, card.GateID)
		}
	}
}

func TestAChangeThatCannotBeJudgedIsAnErrorUntilItIsPutRight(t *testing.T) {
	t.Parallel()
	s := rig.NewStandIn(t, nil)
	pull := s.Open(rig.Files("notes", 2))
	small := pull.Head()
	pull.WaitSignal(gate.Success)

	orphan := s.Work.Git(t, "commit-tree", "-m", "No history", "HEAD^{tree}")
	pull.ForcePush(orphan)
	says(t, pull.WaitSignal(gate.Error).Description, "shares no history")
	pull.WaitSignalOn(small, gate.Pending)

	// Observing blocks nothing, not even this.
	s.SetPolicy("mode: observe")
	says(t, pull.WaitSignal(gate.Success).Description, "Observing only", "shares no history")
	s.SetPolicy("mode: enforce")
	pull.WaitSignal(gate.Error)

	// 200,000 files, in six trees.
	tree := s.Work.Git(t, "rev-parse", small+":notes")
	for range 5 {
		tree = fanOut(t, s.Work.Dir, tree)
	}
	huge := s.Work.Git(t, "commit-tree", "-m", "Too many files", "-p", small, tree)
	s.Work.PushTo(t, "origin", huge+":refs/heads/"+pull.Branch)
	says(t, pull.WaitSignalOn(huge, gate.Error).Description, "more than 100000 files")

	s.Work.PushTo(t, "origin", small+":refs/heads/"+pull.Branch)
	pull.WaitSignalOn(small, gate.Success)
}

// fanOut returns a tree that holds another ten times.
func fanOut(t *testing.T, dir, tree string) string {
	t.Helper()
	var entries bytes.Buffer
	for i := range 10 {
		fmt.Fprintf(&entries, "040000 tree %s\t%d\n", tree, i)
	}
	cmd := exec.CommandContext(t.Context(), "git", "-C", dir, "mktree")
	cmd.Stdin = &entries
	id, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(bytes.TrimSpace(id))
}

// Gitea then names a head that it can neither serve nor give a status.
func TestAForkThatIsPushedToWhileClosedIsNeverGreen(t *testing.T) {
	t.Parallel()
	s := rig.NewStory(t, rig.Gitea(t), nil)
	fork := s.Repo.Fork(t, s.Reader)
	small := s.Work.Commit(t, rig.Files("notes", 1))
	s.Work.PushTo(t, fork, "HEAD:refs/heads/topic")
	pull := s.Pull(s.Repo.Open(t, s.Reader, s.Reader.Login+":topic", "main"))
	pull.WaitSignal(gate.Success)

	s.Repo.Close(t, s.Reader, pull.Number)
	s.Work.Commit(t, rig.Files("src", 12))
	s.Work.PushTo(t, fork, "HEAD:refs/heads/topic")
	s.Repo.Reopen(t, s.Reader, pull.Number)
	pull.WaitSignalOn(small, gate.Pending)
	pull.Blocked()

	s.Work.Branch(t, "again", small)
	head := s.Work.Commit(t, rig.Files("other", 12))
	s.Work.PushTo(t, fork, "HEAD:refs/heads/topic")
	pull.WaitSignalOn(head, gate.Failure)
	pull.WaitState("waiting")
}
