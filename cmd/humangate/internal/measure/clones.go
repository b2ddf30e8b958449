package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/samber/lo"
)

// findClones returns a clone for each repository. It knows one by its commit, whatever its folder is called.
func findClones(ctx context.Context, dir string, repositories []repository) (map[string]string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	found := repositoriesIn(dir, 2)
	clones := map[string]string{}
	var missing []error
	for _, r := range repositories {
		clone, ok := lo.Find(found, func(clone string) bool {
			_, err := git(ctx, clone, "cat-file", "-e", r.Commit+"^{commit}")
			return err == nil
		})
		if clones[r.Repo] = clone; !ok {
			missing = append(missing, fmt.Errorf("no clone in %s has %.7s of %s; get one with: git clone --bare https://github.com/%[3]s", dir, r.Commit, r.Repo))
		}
	}
	return clones, errors.Join(missing...)
}

// repositoriesIn lists the git repositories, bare or not, down to so many levels below dir.
func repositoriesIn(dir string, levels int) (found []string) {
	for _, sign := range []string{".git", "HEAD"} {
		if _, err := os.Stat(filepath.Join(dir, sign)); err == nil {
			return []string{dir}
		}
	}
	if levels == 0 {
		return nil
	}
	entries, _ := os.ReadDir(dir) // what can't be listed holds no clone
	return lo.FlatMap(entries, func(e os.DirEntry, _ int) []string { return repositoriesIn(filepath.Join(dir, e.Name()), levels-1) })
}

// borrow makes dir a checkout without files or a remote, whose HEAD is that commit. The clone stays as it is.
func borrow(ctx context.Context, clone, commit, dir string) error {
	if _, err := git(ctx, "", "clone", "--quiet", "--shared", "--no-checkout", "--origin=origin", "--", clone, dir); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "remote", "remove", "origin"); err != nil {
		return err
	}
	_, err := git(ctx, dir, "update-ref", "--no-deref", "HEAD", commit)
	return err
}

func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	return output(dir, exec.CommandContext(ctx, "git", args...))
}

func output(dir string, cmd *exec.Cmd) ([]byte, error) {
	var complaint strings.Builder
	cmd.Dir, cmd.Stderr = dir, &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", cmd, err, strings.TrimSpace(complaint.String()))
	}
	return out, nil
}
