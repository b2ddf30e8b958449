package forgetest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
)

const toolProgram = "#!/bin/sh\necho released\n"

// bareMachine returns a way to run tool.sh on a Linux machine that has nothing
// but the usual shell tools, and whose downloads are files.
func bareMachine(t *testing.T, files map[string]string) func(name string) (path string, err error) {
	t.Helper()
	bin, cache := t.TempDir(), t.TempDir()
	for name := range strings.FieldsSeq("awk chmod curl cut gzip mkdir mktemp mv rm sha256sum shasum tar tr wget") {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	uname := "#!/bin/sh\ncase $1 in -s) echo Linux ;; *) echo x86_64 ;; esac\n"
	if err := os.WriteFile(filepath.Join(bin, "uname"), []byte(uname), 0o700); err != nil {
		t.Fatal(err)
	}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if content, ok := files[r.URL.Path[1:]]; ok {
			fmt.Fprint(w, content)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(mirror.Close)
	return func(name string) (string, error) {
		cmd := exec.Command("../../deploy/tool.sh", name)
		cmd.Env = []string{"PATH=" + bin, "XDG_CACHE_HOME=" + cache, "HUMANGATE_TOOL_MIRROR=" + mirror.URL}
		var stderr strings.Builder
		cmd.Stderr = &stderr
		out, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("%w: %s", err, &stderr)
		}
		return strings.TrimSpace(string(out)), nil
	}
}

func toolChecksum(name, content string) string {
	return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(content)), name)
}

func toolArchive(t *testing.T, name string) string {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	tarred := tar.NewWriter(zipped)
	headerErr := tarred.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(toolProgram))})
	_, err := tarred.Write([]byte(toolProgram))
	if err := errors.Join(headerErr, err, tarred.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.String()
}

const (
	toolGitea = "gitea-1.25.5-linux-amd64"
	toolNtfy  = "ntfy_2.21.0_linux_amd64"
)

func TestToolInstallsAReleaseForOverlappingCallers(t *testing.T) {
	archive := toolArchive(t, toolNtfy+"/ntfy")
	tool := bareMachine(t, map[string]string{
		toolGitea:             toolProgram,
		toolGitea + ".sha256": toolChecksum(toolGitea, toolProgram),
		toolNtfy + ".tar.gz":  archive,
		"checksums.txt":       toolChecksum("another.tar.gz", "") + toolChecksum(toolNtfy+".tar.gz", archive),
	})
	var callers errgroup.Group
	for name := range strings.FieldsSeq("gitea gitea gitea ntfy ntfy") {
		callers.Go(func() error {
			path, err := tool(name)
			if err != nil {
				return err
			}
			if out, err := exec.Command(path).Output(); string(out) != "released\n" {
				return errors.Join(fmt.Errorf("%s printed %q", path, out), err)
			}
			return nil
		})
	}
	if err := callers.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestToolRefusesAReleaseThatItCannotVerify(t *testing.T) {
	for _, bad := range []struct{ name, sums, want string }{
		{"other content", toolChecksum(toolGitea, "other"), "does not match its checksum"},
		{"another file's sum", toolChecksum("other", toolProgram), "does not match its checksum"},
		{"no sums", "", "could not download"},
	} {
		files := map[string]string{toolGitea: toolProgram}
		if bad.sums != "" {
			files[toolGitea+".sha256"] = bad.sums
		}
		tool := bareMachine(t, files)
		for range 2 { // the first try must leave nothing for the second to find
			if path, err := tool("gitea"); err == nil || !strings.Contains(err.Error(), bad.want) {
				t.Errorf("%s: got %q, %v", bad.name, path, err)
			}
		}
	}
}
