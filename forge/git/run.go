package git

import (
	"bufio"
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
	"strings"
	"sync"
	"syscall"
	"time"

	"humangate/gate"
	"humangate/internal/child"
	"humangate/internal/public"
)

// command is one run of git.
type command struct {
	args   []string
	stdin  string
	pipe   *os.File // in place of stdin, for a conversation or a long list
	env    []string // added to isolatedEnv
	in     *sandbox // where it runs, if not in the store
	budget budget
}

// budget is what a process may use. The zero value sets no limit.
type budget struct {
	memory uint64 // bytes
	cpu    time.Duration
}

// A few bytes of git objects can unfold into any amount of work, so whatever
// reads an author's objects runs on a budget.
var (
	treeBudget = budget{memory: 256 << 20, cpu: 20 * time.Second}
	blobBudget = budget{memory: 1 << 30, cpu: time.Minute}
	packBudget = budget{memory: 2 << 30, cpu: 15 * time.Minute}
)

// errNo is git's exit code 1 with no complaint, which is how it answers a question.
var errNo = errors.New("git answered no")

// isolatedEnv is an environment in which git uses the bare repository at dir,
// and nothing that the user or the system has configured.
func isolatedEnv(dir string) []string {
	return []string{
		"GIT_DIR=" + dir,
		"PATH=" + os.Getenv("PATH"),
		"LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_ATTR_NOSYSTEM=1",
		"GIT_NO_LAZY_FETCH=1",
		"GIT_NO_REPLACE_OBJECTS=1",
		"GIT_ALLOW_PROTOCOL=none",
		"GIT_FLUSH=0",
	}
}

// output runs git and returns what it prints.
func (s *store) output(ctx context.Context, c command) (string, error) {
	var out strings.Builder
	err := s.run(ctx, c, func(r *bufio.Reader) error {
		_, err := r.WriteTo(&out)
		return err
	})
	return out.String(), err
}

// readers have room for the longest path that a change may hold.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, maxPathBytes+1) }}

// run runs git, and has read take in all that it prints. An error from read
// ends git. read must not run git itself.
func (s *store) run(ctx context.Context, c command, read func(*bufio.Reader) error) error {
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.slots.Release(1)

	running, stop := context.WithCancel(ctx)
	defer stop()
	var stderr complaints
	cmd := exec.CommandContext(running, "git", c.args...)
	cmd.Dir, cmd.WaitDelay = s.dir, 5*time.Second
	if c.in != nil {
		cmd.Dir = c.in.dir
	}
	cmd.Env = append(isolatedEnv(cmd.Dir), c.env...)
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	} else if c.pipe != nil {
		cmd.Stdin = c.pipe
	}
	process, err := child.Start(running, cmd, &stderr)
	if err != nil {
		if errors.Is(err, os.ErrNotExist) {
			s.failed.Store(true)
		}
		return fmt.Errorf("starting git: %w", err)
	}

	out := readers.Get().(*bufio.Reader)
	defer readers.Put(out)
	out.Reset(process)
	if err = c.budget.impose(cmd.Process); err == nil {
		err = read(out)
	}
	// Output that breaks off is better explained by why git ended.
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		stop()
		_ = process.Wait() // killed just now
		return cmp.Or(ctx.Err(), err)
	}
	exit := process.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return cmp.Or(s.judge(c, cmd.ProcessState, exit, stderr.text), err)
}

var (
	complaint   = regexp.MustCompile(`(?m)^(?:error|fatal): .*`)
	diskFull    = regexp.MustCompile(`(?im)^(?:error|fatal): .*(?:no space left on device|out of diskspace|disk quota exceeded)`)
	outOfMemory = regexp.MustCompile(`(?im)^(?:error|fatal): (?:inflate\w*: )?(?:out of memory|.*cannot allocate memory|exceeded maximum allowed tree depth)`)
)

// judge turns the end of a process into an error. git can complain of a damaged
// object and still exit as if it had an answer, so any complaint is a failure.
func (s *store) judge(c command, state *os.ProcessState, exit error, stderr []byte) error {
	said := complaint.Find(stderr)
	switch {
	case exit == nil && said == nil:
		return nil
	case c.budget != budget{} && (outOfMemory.Match(stderr) || c.budget.ended(state)):
		return fmt.Errorf("%w: git %s needs more than %d MiB or %s; split the change, or take out its largest files and folders",
			ErrTooLarge, c.args[0], c.budget.memory>>20, c.budget.cpu)
	case state.ExitCode() == 1 && said == nil:
		return fmt.Errorf("git %s: %w", c.args[0], errNo)
	case said == nil:
		said = []byte(exit.Error())
	}
	// A process that was killed from outside says nothing about the store.
	if state.Exited() {
		s.failed.Store(true)
	}
	err := fmt.Errorf("%w: %.300s", public.Step("git "+c.args[0]), gate.Visible(string(bytes.TrimSpace(said))))
	if diskFull.Match(stderr) {
		return fmt.Errorf("%w (%w)", err, syscall.ENOSPC)
	}
	return err
}

// complaints keeps git's standard error. Once that grows long, it keeps only the
// first error line and the end.
type complaints struct{ text []byte }

func (c *complaints) Write(p []byte) (int, error) {
	const most = 16 << 10
	c.text = append(c.text, p...)
	if len(c.text) > most {
		c.text = slices.Concat(complaint.Find(c.text[:most]), []byte("\n"), c.text[len(c.text)-most/2:])
	}
	return len(p), nil
}

// field reads up to a delimiter, and drops it. It returns io.EOF only between fields.
func field(r *bufio.Reader, delimiter byte) (string, error) {
	b, err := r.ReadSlice(delimiter)
	switch {
	case err == nil:
		return string(b[:len(b)-1]), nil
	case errors.Is(err, bufio.ErrBufferFull):
		return "", fmt.Errorf("%w: a path is longer than %d bytes; shorten it", ErrTooLarge, maxPathBytes)
	case len(b) > 0:
		return "", unexpected(err)
	}
	return "", err
}

// eachRecord reads output that was printed with -z to its end. It calls visit
// with the first field of each record, and visit reads any others.
func eachRecord(out *bufio.Reader, visit func(first string) error) error {
	for {
		first, err := field(out, 0)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := visit(first); err != nil {
			return err
		}
	}
}

// unexpected turns io.EOF into io.ErrUnexpectedEOF, for a read where the output must not end.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
