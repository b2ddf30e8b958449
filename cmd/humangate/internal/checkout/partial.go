package checkout

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"
)

// promisor returns the remote that has what a partial clone lacks, if this is one.
func (c *Checkout) promisor() string {
	promises := func(name string) bool { return c.config.get("remote."+name+".promisor") == "true" }
	return lo.FindOrElse(c.config.remotes(), c.config.get("extensions.partialclone"), promises)
}

// fetchMissing brings blobs or trees into the scratch folder, in one request.
func (c *Checkout) fetchMissing(ctx context.Context, ids []string) error {
	git := c.quiet.withConfig("fetch.negotiationAlgorithm", "noop").reading(strings.NewReader(strings.Join(ids, "\n") + "\n"))
	if _, err := git.output(ctx, fetch("--filter=blob:none", "--stdin", "--", c.promisor())...); err != nil {
		return fmt.Errorf("this is a partial clone, and %s did not send what it lacks; try again when it can be reached: %w", c.promisor(), err)
	}
	return nil
}

// fetch is a fetch that moves no ref.
func fetch(args ...string) []string {
	return append([]string{"fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-prune", "--no-recurse-submodules", "--refmap="}, args...)
}

func (c *Checkout) treeless() bool {
	return strings.Contains(c.config.get("remote."+c.promisor()+".partialclonefilter"), "tree:")
}

// NeedTrees makes sure that a clone without trees has those of the commits, and
// of the merge bases of the first two.
func (c *Checkout) NeedTrees(ctx context.Context, head, target string, others ...string) error {
	if !c.treeless() {
		return nil
	}
	bases, err := c.quiet.optional(ctx, "merge-base", "--all", head, target)
	if err != nil {
		return err
	}
	return c.fetchTrees(ctx, slices.Concat([]string{"--no-walk", head, target}, others, strings.Fields(bases))...)
}

// NeedHistory is NeedTrees for the last commits that lead to tip, and their parents.
func (c *Checkout) NeedHistory(ctx context.Context, tip string, last int) error {
	if !c.treeless() {
		return nil
	}
	return c.fetchTrees(ctx, "--first-parent", "--max-count="+strconv.Itoa(last+1), tip)
}

func (c *Checkout) fetchTrees(ctx context.Context, commits ...string) error {
	list, err := c.quiet.output(ctx, append([]string{"rev-list", "--objects", "--no-object-names", "--filter=blob:none", "--missing=print"}, commits...)...)
	var missing []string
	for line := range strings.FieldsSeq(list) {
		if id, ok := strings.CutPrefix(line, "?"); ok {
			missing = append(missing, id)
		}
	}
	if err != nil || len(missing) == 0 {
		return err
	}
	return c.fetchMissing(ctx, missing)
}
