package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

// TestMain puts this program on PATH as "humangate".
func TestMain(m *testing.M) { testscript.Main(withRig{m}, map[string]func(){"humangate": main}) }

// withRig makes that program the bot too, and stops what the stories share.
type withRig struct{ *testing.M }

func (m withRig) Run() int {
	self, err := exec.LookPath("humangate")
	if err := cmp.Or(err, os.Setenv("HUMANGATE_TEST_BINARY", self)); err != nil {
		panic(err)
	}
	return rig.Main(m.M)
}

// TestScripts plays the stories in testdata/script. UPDATE=1 rewrites the
// output that they compare with.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("UPDATE") != "",
		Setup: func(env *testscript.Env) error {
			vars, err := gitEnv(env.WorkDir)
			env.Vars = append(env.Vars, vars...)
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits, "clone": scriptClone, "pages": scriptPages, "put": scriptPut, "land": scriptLand,
			"capture": scriptCapture, "remember": scriptRemember, "unchanged": scriptUnchanged, "tool": scriptTool,
		},
	})
}

// gitEnv shuts out the machine's git configuration, and fixes the time so that
// commit ids are the same in every run.
func gitEnv(home string) ([]string, error) {
	const config = `[user]
	name = agent
	email = agent@example.invalid
[init]
	defaultBranch = main
[core]
	fsync = none
[maintenance]
	auto = false
[receive]
	autoGC = false
[protocol "file"]
	allow = always
[uploadpack]
	allowFilter = true
`
	return []string{
		"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + filepath.Dir(home), "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z", "GORACE=atexit_sleep_ms=0",
	}, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600)
}

// exits CODE PROGRAM ARG... runs a program that must exit with that code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// tool NAME puts a program from deploy/tool.sh on PATH.
func scriptTool(ts *testscript.TestScript, _ bool, args []string) {
	path, err := forgetest.Tool(args[0])
	ts.Check(err)
	ts.Setenv("PATH", ts.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(path))
}

// clone makes remote.git from a README and the folder seed, clones it to the
// folder repo, and goes there.
func scriptClone(ts *testscript.TestScript, _ bool, _ []string) {
	scriptPut(ts, false, []string{"seed/README.md", `Read me.\n`})
	ts.Check(ts.Exec("sh", "-ec", `cd seed; git init -q; git add -A; git commit -qm Start; cd ..
		git clone -q --bare seed remote.git; git clone -q remote.git repo`))
	ts.Check(ts.Chdir("repo"))
}

// land MESSAGE commits everything and pushes it with plain git.
func scriptLand(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-ec", `git add -A; git commit -qm "$0"; git push -q origin HEAD`, args[0]))
}

// pages FOLDER N [WORD] writes N files with distinct text.
func scriptPages(ts *testscript.TestScript, _ bool, args []string) {
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	for i := range n {
		name := fmt.Sprintf("%s/p%d.md", args[0], i)
		scriptPut(ts, false, []string{name, name + strings.Join(args[2:], " ") + `\n`})
	}
}

// put FILE TEXT writes a file; both take Go's escapes. One that starts with #! can be run.
func scriptPut(ts *testscript.TestScript, _ bool, args []string) {
	for i, arg := range args {
		var err error
		args[i], err = strconv.Unquote(`"` + strings.ReplaceAll(arg, `"`, `\"`) + `"`)
		ts.Check(err)
	}
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(args[1], "#!") {
		mode = 0o755
	}
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[0])), 0o750))
	syscall.ForkLock.RLock() // another script's fork could hold our descriptor, and the file would be too "busy" to run
	defer syscall.ForkLock.RUnlock()
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(args[1]), mode))
}

// capture NAME REGEXP sets a variable to the first group of a match in stdout.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout has no match for %s", args[1])
		return
	}
	ts.Setenv(args[0], match[1])
}

// remember notes every byte under $CHECKOUT or else $WORK, and unchanged holds it to that.
func scriptRemember(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("REMEMBERED", fmt.Sprintf("%x", sha256.Sum256([]byte(fingerprint(ts)))))
}

func scriptUnchanged(ts *testscript.TestScript, _ bool, _ []string) {
	if now := fingerprint(ts); fmt.Sprintf("%x", sha256.Sum256([]byte(now))) != ts.Getenv("REMEMBERED") {
		ts.Fatalf("a file was written, added or removed; now there are:\n%s", now)
	}
}

func fingerprint(ts *testscript.TestScript) string {
	var list strings.Builder
	work := os.DirFS(cmp.Or(ts.Getenv("CHECKOUT"), ts.Getenv("WORK")))
	ts.Check(fs.WalkDir(work, ".", func(name string, entry fs.DirEntry, err error) error {
		var content []byte
		if err == nil && entry.Type().IsRegular() {
			content, err = fs.ReadFile(work, name)
		}
		fmt.Fprintf(&list, "%.4x %s\n", sha256.Sum256(content), name)
		return err
	}))
	return list.String()
}
