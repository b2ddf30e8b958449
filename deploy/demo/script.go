package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/fatih/color"

	"humangate/forge/forgetest"
)

var (
	bold  = color.New(color.Bold).Sprint
	green = color.New(color.FgGreen).Sprint
	red   = color.New(color.FgRed).Sprint
	link  = color.New(color.FgCyan).Sprint
)

// script lets the demo use forgetest, which reports failure to a test. It has
// those methods of testing.TB that forgetest calls.
type script struct {
	testing.TB
	ctx context.Context
	dir string
	err error
}

// perform runs steps until they end or one fails.
func (s *script) perform(steps func()) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		steps()
	}()
	<-done
	return s.err
}

func (s *script) Helper() {}

func (s *script) Fatal(args ...any) { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *script) Fatalf(format string, args ...any) {
	s.err = fmt.Errorf(format, args...)
	runtime.Goexit()
}

func (s *script) TempDir() string {
	dir, err := os.MkdirTemp(s.dir, "work-")
	s.check(err)
	return dir
}

// check ends the script on an error, or after Ctrl-C.
func (s *script) check(err error) {
	if err == nil {
		err = s.ctx.Err()
	}
	if err != nil {
		s.Fatal(err)
	}
}

func (s *script) await(what string, done func() bool) {
	if !forgetest.Poll(func() bool { s.check(nil); return done() }) {
		s.Fatalf("waited %s for %s", forgetest.Patience, what)
	}
}

// did reports a step that went as it should.
func (s *script) did(format string, args ...any) {
	s.check(nil)
	fmt.Println(" ", green("✓"), fmt.Sprintf(format, args...))
}

func heading(text string) { fmt.Printf("\n%s\n", bold(text)) }
