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
	return r.known.policies.get(ctx, commit, func() (PolicyFile, error) { return r.readPolicy(ctx, commit) })
}

func (r *Repo) readPolicy(ctx context.Context, commit string) (PolicyFile, error) {
	raw, err := r.readRules(ctx, commit, gate.PolicyPath)
	switch {
	case err != nil:
		return PolicyFile{}, err
	case !raw.Found || raw.Problem != "":
		return PolicyFile{Found: raw.Found, Policy: gate.DefaultPolicy(), Problem: raw.Problem}, nil
	}
	return PolicyFile(config.NewPolicyFile(raw.Text)), nil
}

// BaseFile is the base policy's file at one commit.
type BaseFile struct {
	Found   bool
	Text    []byte // for [config.ParseBase]
	Problem string // why the file is invalid, if it is found
}

// Fault says why a change must not leave the file so, or returns "".
func (f BaseFile) Fault() string {
	if !f.Found {
		return "it is gone; to demand nothing, leave the file empty"
	}
	return f.Problem
}

// BasePolicy reads the base policy's file at a commit.
func (r *Repo) BasePolicy(ctx context.Context, commit string) (BaseFile, error) {
	if err := checkIDs(commit); err != nil {
		return BaseFile{}, err
	}
	file, err := r.readRules(ctx, commit, gate.BasePath)
	if err == nil && file.Problem == "" {
		if _, invalid := config.ParseBase(file.Text); invalid != nil {
			file.Problem = invalid.Error()
		}
	}
	return file, err
}

// readRules reads either policy's file, and doesn't parse it.
func (r *Repo) readRules(ctx context.Context, commit string, path gate.Path) (BaseFile, error) {
	at, err := r.entryAt(ctx, commit, path)
	switch {
	case err != nil || at == entry{}:
		return BaseFile{}, err
	case !isFile(at.mode):
		return BaseFile{Found: true, Problem: "it is a symlink, a folder or a submodule; make it a plain file"}, nil
	}
	blobs, err := r.readBlobs(ctx, []string{at.id}, config.MaxPolicyBytes)
	if errors.Is(err, ErrTooLarge) {
		return BaseFile{Found: true, Problem: fmt.Sprintf("it has more than %d KiB; shorten it", config.MaxPolicyBytes>>10)}, nil
	}
	return BaseFile{Found: true, Text: blobs[at.id]}, err
}
