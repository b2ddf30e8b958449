// Withgitea runs a command while one Gitea is up, which every call of
// forgetest.StartGitea under that command then shares.
//
//	go run ./forge/forgetest/internal/withgitea go test ./...
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"humangate/forge/forgetest"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: withgitea COMMAND [ARGUMENT...]")
		os.Exit(2)
	}
	err := run(exec.Command(os.Args[1], os.Args[2:]...))
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "withgitea:", err)
		os.Exit(1)
	}
}

func run(cmd *exec.Cmd) error {
	gitea, err := forgetest.StartGitea()
	if err != nil {
		return err
	}
	defer gitea.Close()
	variable, err := gitea.Share()
	if err != nil {
		return err
	}
	cmd.Env = append(os.Environ(), variable)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
