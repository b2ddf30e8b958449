package checkout

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// usesLFS reports whether Git LFS is set up, and either filters a file in the
// index or has been at work in this clone, perhaps for an earlier commit.
func (c *Checkout) usesLFS(ctx context.Context, git runner) (bool, error) {
	if cmp.Or(c.config.get("filter.lfs.process"), c.config.get("filter.lfs.clean")) == "" {
		return false, nil
	}
	if _, err := os.Stat(filepath.Join(c.commonDir, "lfs")); err == nil {
		return true, nil
	}
	files, err := git.withEnv("GIT_LITERAL_PATHSPECS=0").output(ctx, "ls-files", "--", ":(attr:filter=lfs)")
	return files != "", err
}

// installLFSHooks does what the LFS filter does during a plain "git add", and
// can't during a snapshot. Without the hooks, the user's own push of the commit
// would send pointers alone.
func (c *Checkout) installLFSHooks(ctx context.Context) error {
	uses, err := c.usesLFS(ctx, c.onSnapshot())
	if uses {
		_, _ = c.user.output(ctx, "lfs", "update") // it refuses to replace a hook of the user's, which is as it should be
	}
	return err
}

// pushLFS sends the content behind the pointers that a push of commit would
// add, as LFS's own pre-push hook does where it is installed.
func (c *Checkout) pushLFS(ctx context.Context, d Destination, commit, tip string, said func(string)) error {
	update := fmt.Sprintf("%[1]s %[1]s %[2]s %[3]s\n", commit, branchPrefix+d.Branch, cmp.Or(tip, strings.Repeat("0", len(commit))))
	output, err := c.user.reading(strings.NewReader(update)).run(ctx, io.Discard, "lfs", "pre-push", d.Remote, d.URL)
	if said(output); err != nil {
		return fmt.Errorf("git lfs did not upload the files' content: %w", err)
	}
	return nil
}
