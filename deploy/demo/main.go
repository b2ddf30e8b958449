// Demo shows humangate at work on a real Gitea, both on loopback. It runs until
// Ctrl-C and leaves nothing behind. With DEMO_EXIT=1 it plays the maintainer
// too, and exits with 0 only if the gate held and then opened.
//
// It is built and run by `make demo`.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PATH-OF-HUMANGATE")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Getenv("DEMO_EXIT") == "1"); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(program string, unattended bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "humangate-demo-")
	if err != nil {
		return err
	}
	d := &demo{script: &script{ctx: ctx, dir: dir}, program: program}
	err = d.perform(func() {
		d.setUp()
		if unattended {
			d.playMaintainer()
		} else {
			d.invite()
		}
	})
	if ctx.Err() != nil {
		// Ctrl-C also reaches any git that is running, so its failure says nothing.
		err = nil
		if unattended {
			err = errors.New("it was interrupted")
		}
	} else if err != nil {
		err = errors.Join(err, d.botLog())
	}
	d.tearDown()
	return errors.Join(err, os.RemoveAll(dir))
}
