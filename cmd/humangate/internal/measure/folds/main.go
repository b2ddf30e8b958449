// Folds says how many lines the plan of a reading takes for commits of a clone, each against
// its first parent and under the default policy. docs/reading.md has the method.
//
//	go run ./cmd/humangate/internal/measure/folds [-print] CLONE COMMIT...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"

	"humangate/forge/git"
	"humangate/gate"
	"humangate/internal/reading"
)

func main() {
	printPlan := flag.Bool("print", false, "print the plan itself")
	flag.Parse()
	if err := run(context.Background(), flag.Args(), *printPlan); err != nil {
		fmt.Fprintln(os.Stderr, "folds:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, printPlan bool) (err error) {
	if len(args) < 2 {
		return errors.New("name a clone, and then one or more commits")
	}
	clone := args[0]
	where, err := revParse(ctx, clone, "--show-object-format", "--path-format=absolute", "--git-path", "objects", "--git-path", "shallow")
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "humangate-folds-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	repo, err := git.Checkout{Format: where[0], Objects: where[1], Shallow: where[2]}.Borrow(scratch)
	if err != nil {
		return err
	}
	for _, commit := range args[1:] {
		ids, err := revParse(ctx, clone, commit+"^{commit}", commit+"^")
		if err != nil {
			return err
		}
		change, err := repo.Change(ctx, git.Query{Head: ids[0], Target: ids[1], Rules: ids[1], Policy: gate.DefaultPolicy()})
		if err != nil {
			return err
		}
		patch, err := repo.Patch(ctx, change, math.MaxInt32)
		if err != nil {
			return err
		}
		report(ids[0], patch, printPlan)
	}
	return nil
}

func report(commit string, patch git.Patch, printPlan bool) {
	whole, planned, folds := 0, 0, 0
	for _, text := range patch.Files {
		whole += strings.Count(text, "\n")
	}
	for _, block := range reading.Draw(reading.Make(patch.Change, patch.Files, reading.Options{}), 0) {
		if planned += len(block.Lines); block.Fold != nil {
			folds++
		}
		for _, line := range block.Lines {
			if printPlan {
				fmt.Println(gate.VisibleLines(line.String()))
			}
		}
	}
	fmt.Printf("%.12s: %d files, %d lines of patch, %d in the plan (%.0f%%), %d folds\n",
		commit, len(patch.Change.Files), whole, planned, 100*float64(planned)/float64(max(1, whole)), folds)
}

func revParse(ctx context.Context, clone string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", clone, "rev-parse"}, args...)...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"), nil
}
