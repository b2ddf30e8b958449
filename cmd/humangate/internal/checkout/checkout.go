// Package checkout runs git in the user's repository, with their configuration.
// Only Commit and Push change anything there: all else that has to be written
// goes to a scratch folder, which Close removes.
package checkout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"humangate/cmd/humangate/internal/interrupt"
	"humangate/forge/git"
	"humangate/gate"
)

// Checkout is a user's repository.
type Checkout struct {
	*git.Repo        // reads its objects and the scratch ones, as the bot reads a mirror
	Root      string // the top of the working tree; empty in a bare repository
	Shallow   bool

	gitDir, index, scratch string
	commonDir              string // the git folder that all working trees share
	config                 settings
	answers                map[string]answer // by remote

	user  runner
	quiet runner // runs no hooks, and writes objects to the scratch folder
}

// Open finds the repository that holds the folder dir.
func Open(ctx context.Context, dir string) (*Checkout, error) {
	c := &Checkout{user: runner{dir: dir}, answers: map[string]answer{}}
	store, err := c.locate(ctx)
	if err != nil {
		return nil, err
	}
	if c.config, err = c.settings(ctx); err != nil {
		return nil, err
	}
	if c.scratch, err = interrupt.TempDir(); err != nil {
		return nil, err
	}
	c.quiet = c.user.
		withEnv("GIT_OBJECT_DIRECTORY="+filepath.Join(c.scratch, "objects"), "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1").
		withConfig("core.hooksPath", os.DevNull).
		withConfig("core.splitIndex", "false").
		withConfig("core.fsync", "none").
		withConfig("maintenance.auto", "false").
		withConfig("fetch.writeCommitGraph", "false")
	if c.promisor() != "" {
		store.Fetch = c.fetchMissing
	}
	c.Repo, err = store.Borrow(c.scratch)
	// The folder for temporary files may lie inside the working tree.
	if err = cmp.Or(err, os.WriteFile(filepath.Join(c.scratch, ".gitignore"), []byte("*\n"), 0o600)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Checkout) locate(ctx context.Context) (store git.Checkout, err error) {
	args := []string{"rev-parse", "--path-format=absolute", "--show-object-format", "--is-shallow-repository",
		"--git-dir", "--git-path", "objects", "--git-path", "shallow", "--git-path", "index", "--git-common-dir"}
	out, err := c.user.output(ctx, append(args, "--show-toplevel")...)
	if err != nil {
		if out, err = c.user.output(ctx, args...); err != nil {
			return store, fmt.Errorf("run this in a git checkout: %w", err)
		}
		out += "\n" // it has no working tree
	}
	f := strings.Split(out, "\n")
	if len(f) != 8 {
		return store, errors.New("git's answer about this checkout can't be read; it takes git 2.39 or later, and a path without line breaks")
	}
	store = git.Checkout{Format: f[0], Objects: f[3], Shallow: f[4]}
	c.Shallow, c.gitDir, c.index, c.commonDir, c.Root = f[1] == "true", f[2], f[5], f[6], f[7]
	c.user.dir = cmp.Or(c.Root, c.gitDir)
	if os.Getenv("GIT_DIR") != "" && c.Root != "" { // as in a hook, where it may be relative
		c.user = c.user.withEnv("GIT_DIR="+c.gitDir, "GIT_WORK_TREE="+c.Root)
	}
	return store, nil
}

// Close removes the scratch folder.
func (c *Checkout) Close() error { return os.RemoveAll(c.scratch) }

// Resolve returns the id of the commit that a revision names, or "" if it names none.
func (c *Checkout) Resolve(ctx context.Context, revision string) (string, error) {
	return c.quiet.optional(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// Ref is a commit, and what the user knows it by.
type Ref struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

func (r Ref) String() string { return fmt.Sprintf("%s (%.7s)", r.Name, r.Commit) }

// Files returns the paths in a commit.
func (c *Checkout) Files(ctx context.Context, commit string) ([]gate.Path, error) {
	return paths(ctx, c.quiet, "ls-tree", "-r", "--name-only", "-z", commit)
}

func paths(ctx context.Context, git runner, args ...string) ([]gate.Path, error) {
	names, err := git.output(ctx, args...)
	var paths []gate.Path
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		paths = append(paths, gate.Path(name))
	}
	return paths, err
}
