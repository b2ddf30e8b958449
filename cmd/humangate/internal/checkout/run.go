package checkout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"humangate/internal/child"
)

// killDelay is how long git is given to end after SIGTERM.
const killDelay = time.Second

// runner runs git as the user would: with their configuration and credentials.
type runner struct {
	dir    string
	env    []string
	config [][2]string // travels in the environment, because a URL may hold a password
	stdin  io.Reader
	limit  time.Duration // set for an unattended run
}

func (r runner) withEnv(pairs ...string) runner {
	r.env = slices.Concat(r.env, pairs)
	return r
}

func (r runner) withConfig(key, value string) runner {
	r.config = append(slices.Clip(r.config), [2]string{key, value})
	return r
}

func (r runner) reading(stdin io.Reader) runner {
	r.stdin = stdin
	return r
}

// unattended has git fail where it would ask the user something, and after limit.
func (r runner) unattended(limit time.Duration) runner {
	r.limit = limit
	return r.withEnv("GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never").
		withConfig("credential.interactive", "false")
}

func (r runner) environ() []string {
	env := slices.Concat(os.Environ(), r.env)
	n, err := strconv.Atoi(cmp.Or(os.Getenv("GIT_CONFIG_COUNT"), "0"))
	if err != nil || len(r.config) == 0 {
		return env // git itself refuses a count that is no number
	}
	for _, entry := range r.config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, entry[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, entry[1]))
		n++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(n))
}

// run returns what git and its hooks wrote to stderr, without credentials.
func (r runner) run(ctx context.Context, stdout io.Writer, args ...string) (said string, err error) {
	if r.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.limit, fmt.Errorf("no answer in %s", r.limit))
		defer cancel()
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.WaitDelay = r.dir, r.environ(), r.stdin, killDelay
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // lets git remove its locks
	if r.limit > 0 {
		// In a session of its own, ssh has no terminal to ask at, and ends with git.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
	if err = child.Run(ctx, cmd, stdout, &stderr); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return withoutCredentials(stderr.String()), err
}

// output returns git's answer without its last newline. The error quotes git.
func (r runner) output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	if said, err := r.run(ctx, &stdout, args...); err != nil && said == "" {
		return "", fmt.Errorf("git %s: %w", args[0], err)
	} else if err != nil {
		return "", fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(said), err)
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// optional is output for the commands that exit 1 to say "there is none".
func (r runner) optional(ctx context.Context, args ...string) (string, error) {
	out, err := r.output(ctx, args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", nil
	}
	return out, err
}

var (
	userInfo = regexp.MustCompile(`://[^/\s]*@`)
	query    = regexp.MustCompile(`(https?://[^\s?]*)\?[^\s'"]*`)
)

// withoutCredentials drops the user, password and query of every URL in text.
func withoutCredentials(text string) string {
	return query.ReplaceAllString(userInfo.ReplaceAllString(text, "://"), "$1")
}
