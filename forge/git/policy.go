package git

import (
	"context"
	"errors"
	"fmt"

	"humangate/config"
	"humangate/gate"
)

// PolicyFile is a repository's policy file at one commit. It is shared between
// callers, who must not change what its slices hold. [config.ResolvePolicy] says
// whether it applies.
type PolicyFile config.PolicyFile

// Policy reads the policy file at a commit.
func (r *Repo) Policy(ctx context.Context, commit string) (PolicyFile, error) {
	if err := checkIDs(commit); err != nil {
		return PolicyFile{}, err
	}
	return r.policies.get(ctx, commit, func() (PolicyFile, error) { return r.readPolicy(ctx, commit) })
}

func (r *Repo) readPolicy(ctx context.Context, commit string) (PolicyFile, error) {
	var at entry
	err := r.listTree(ctx, func(e entry) error {
		at = e
		return nil
	}, commit, "--", string(gate.PolicyPath))
	if err != nil {
		return PolicyFile{}, err
	}
	file := PolicyFile{Found: at != entry{}, Policy: gate.DefaultPolicy()}
	if !file.Found {
		return file, nil
	}
	if !isFile(at.mode) {
		file.Problem = "it is a symlink, a folder or a submodule; make it a plain file"
		return file, nil
	}
	blobs, err := r.readBlobs(ctx, []string{at.id}, config.MaxPolicyBytes)
	if errors.Is(err, ErrTooLarge) {
		file.Problem = fmt.Sprintf("it has more than %d KiB; shorten it", config.MaxPolicyBytes>>10)
		return file, nil
	} else if err != nil {
		return PolicyFile{}, err
	}
	return PolicyFile(config.NewPolicyFile(blobs[at.id])), nil
}
