// Package cli is the frame that all commands share: parsing, signals, exit
// codes, and a terminal on which other people's text stays text.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/samber/lo"
	"github.com/willabides/kongplete"

	"humangate/gate"
)

// Exit ends a command with that code and no message: the command has said all
// there is to say. Any other error is printed as one line, and exits 1.
type Exit int

// The exit codes other than 0.
const (
	ExitFailed      Exit = 1
	ExitUsage       Exit = 2
	ExitNeedsPerson Exit = 42 // a person must look
	ExitRefused     Exit = 43 // denied, expired or narrowed
)

func (e Exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

type usageError struct{ error }

// Usagef returns an error that is printed, and exits 2.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command of grammar that args name, and returns its exit code.
// The command's context ends on SIGINT or SIGTERM, of which a second one kills,
// and on SIGHUP. A closed pipe is a failed write. So a command always gets to
// remove its locks and temporary files.
func Main(ctx context.Context, grammar any, args []string, options ...kong.Option) int {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // git and its hooks would inherit an Ignore
	if !signal.Ignored(syscall.SIGHUP) {                    // as it is under nohup
		var release context.CancelFunc
		ctx, release = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer release()
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	term := NewTerminal(os.Stdin, os.Stdout, os.Stderr)
	parser := kong.Must(grammar, append(options,
		kong.Name("humangate"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 100}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(term))...)
	if os.Getenv("COMP_LINE") != "" { // a shell asks; otherwise its tree isn't worth building
		kongplete.Complete(parser)
	}

	if len(args) == 0 {
		parser.Stdout, parser.Exit = os.Stderr, func(int) { os.Exit(int(ExitUsage)) }
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return term.finish(Usagef("%w; see %s --help", err, commandOf(err)))
	}
	err = command.Run()
	if exit := Exit(0); err != nil && ctx.Err() != nil && errors.Is(err, context.Canceled) && !errors.As(err, &exit) {
		err = errors.New("interrupted")
	}
	return term.finish(err)
}

// commandOf returns as much of the command's name as was understood.
func commandOf(err error) string {
	if parse, ok := errors.AsType[*kong.ParseError](err); ok && parse.Context != nil && parse.Context.Selected() != nil {
		return parse.Context.Selected().FullPath()
	}
	return "humangate"
}

// finish reports err, and returns the exit code.
func (t *Terminal) finish(err error) int {
	if err == nil {
		err = t.failed
	}
	var exit Exit
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return int(exit)
	case errors.Is(t.failed, syscall.EPIPE) && errors.Is(err, t.failed): // the reader has had enough
		return int(ExitFailed)
	}
	fmt.Fprintln(t.Err, "humangate:", oneLine(err.Error()))
	if errors.As(err, &usageError{}) {
		return int(ExitUsage)
	}
	return int(ExitFailed)
}

func oneLine(message string) string {
	lines := lo.Map(strings.Split(message, "\n"), func(line string, _ int) string { return strings.TrimSpace(line) })
	return gate.Visible(strings.Join(lo.Compact(lines), " "))
}
