package git

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// countProcesses returns a function that lists the commands of git which have run on mirrors since its last call.
func countProcesses(t *testing.T) func() []string {
	program, err := exec.LookPath("git")
	noError(t, err)
	bin := t.TempDir()
	log := filepath.Join(bin, "log")
	spy := fmt.Sprintf("#!/bin/sh\ncase $GIT_DIR in *%%2F*) echo \"$1\" >>'%s';; esac\nexec '%s' \"$@\"\n", log, program)
	noError(t, os.WriteFile(filepath.Join(bin, "git"), []byte(spy), 0o700))
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() []string {
		seen, _ := os.ReadFile(log)
		noError(t, os.RemoveAll(log))
		return strings.Fields(string(seen))
	}
}

func TestAnOrdinaryEventStartsNoProcess(t *testing.T) {
	ran := countProcesses(t)
	for _, f := range []format{formatSHA1, formatSHA256} {
		o := newOriginOf(t, f)
		heads := o.proposals(3, 100, revisions{".humangate.yml": plain("threshold: 5\n")})
		base := o.git("", "rev-parse", "main")
		o.judge(base)
		wantSame(t, ran(), []string{"index-pack"})

		event := func(head string) {
			t.Helper()
			j := o.judge(head)
			_, blobs := pairsOf(0, j.Files[0])[0].ids()
			read, err := j.repo.readBlobs(t.Context(), blobs, maxBlobBytes)
			noError(t, err)
			merged, err := j.repo.Contains(t.Context(), head, base)
			noError(t, err)
			wantSame(t, []any{len(j.Files), len(read), merged, ran()}, []any{12, 2, true, []string{}})
		}
		event(heads[0])
		o.commit("main", revisions{"d00/f0": {}, "new": plain("1")}, base)
		event(heads[0])
		event(heads[1])
		o.openMirrors(o.mirrors.dir)
		event(heads[1])
		event(heads[2])

		indexes, err := filepath.Glob(filepath.Join(o.mirrorDir(), packFolder, "*.idx"))
		noError(t, err)
		o.git("", append([]string{"verify-pack"}, indexes...)...)
	}
}

func TestWhatIsLargeGoesToGit(t *testing.T) {
	ran := countProcesses(t)
	o := newOrigin(t)
	base := o.commit("main", revisions{"a": plain("1")})
	o.judge(base)
	ran()
	// One is large as it travels, and the other once it is inflated.
	for _, content := range []string{noise(2 << 20), strings.Repeat("x", 5<<20)} {
		j := o.judge(o.commit("topic", revisions{"a": plain(content)}, base))
		id := j.Files[0].Rows[0].NewID
		blobs, err := j.repo.readBlobs(t.Context(), []string{id, j.Files[0].Rows[0].OldID}, maxBlobBytes)
		noError(t, err)
		wantSame(t, []any{len(blobs), string(blobs[id]) == content, ran()[0]}, []any{2, true, "index-pack"})
	}
	deep := strings.Repeat("d/", 300) + "x"
	j := o.judge(o.commit("topic", revisions{"b": plain("2"), deep: plain("3"), "z": plain("4")}, base))
	wantFiles(t, j.Change, "ordinary added b", "ordinary added "+deep, "ordinary added z")
	wantSame(t, ran(), []string{"diff-tree"})
}
