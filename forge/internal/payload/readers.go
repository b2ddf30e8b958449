package payload

import (
	"errors"
	"slices"
	"strings"

	"humangate/forge"
)

// Pulls reads pull request events. Besides closing, only the given actions matter.
func Pulls(changes ...string) Reader {
	return func(d *Delivery) (forge.Event, error) {
		if d.Action == "" || d.PullRequest == nil || d.Comment != nil || d.Review != nil {
			return forge.Event{}, ErrShape
		}
		kind := forge.PullChanged
		if d.Action == "closed" {
			kind = forge.PullClosed
		} else if !slices.Contains(changes, d.Action) {
			return forge.Event{}, nil
		}
		pull, err := d.PullRequest.Pull()
		return forge.Event{Kind: kind, Pull: pull}, err
	}
}

// Comments reads comment events.
func Comments(d *Delivery) (forge.Event, error) {
	if d.Issue == nil || d.Issue.Number <= 0 || d.Comment == nil || d.Comment.ID <= 0 {
		return forge.Event{}, ErrShape
	}
	if d.Issue.PullRequest == nil {
		return forge.Event{}, nil
	}
	event := forge.Event{Comment: d.Comment.Comment()}
	event.Pull.Number = d.Issue.Number
	switch d.Action {
	case "created":
		if d.Changes != nil || d.Comment.User.ID == 0 {
			return forge.Event{}, ErrShape
		}
		if d.Sender.ID != d.Comment.User.ID {
			return forge.Event{}, nil // imported in someone's name: they didn't say it here
		}
		event.Kind = forge.CommentCreated
	case "edited":
		event.Kind, event.Comment.Edited = forge.CommentEdited, true
	case "deleted":
		event.Kind = forge.CommentDeleted
	default:
		return forge.Event{}, nil
	}
	return event, nil
}

// Pushes reads push events.
func Pushes(d *Delivery) (forge.Event, error) {
	if d.Ref == "" || !IsCommit(d.After) {
		return forge.Event{}, ErrShape
	}
	// Gitea's test delivery has the ref as it was asked for, which may be bare.
	branch, full := strings.CutPrefix(d.Ref, "refs/heads/")
	if !full && strings.HasPrefix(d.Ref, "refs/") {
		return forge.Event{}, nil
	}
	return Moved(branch)
}

// Moved returns the event for a branch that was pushed or deleted.
func Moved(branch string) (forge.Event, error) {
	if !IsBranch(branch) {
		return forge.Event{}, errors.New("the branch has a bad name")
	}
	return forge.Event{Kind: forge.BranchMoved, Branch: branch}, nil
}

// Statuses reads commit status events.
func Statuses(d *Delivery) (forge.Event, error) {
	if !IsCommit(d.SHA) || d.RefType != "" {
		return forge.Event{}, ErrShape
	}
	return forge.Event{Kind: forge.StatusPosted, Commit: d.SHA, Context: d.Context, Created: d.Created.UTC()}, nil
}

// Actions reads events that are about nothing inside a repository. The given
// actions are of that kind.
func Actions(kind forge.Kind, actions ...string) Reader {
	return func(d *Delivery) (forge.Event, error) {
		if d.Action == "" || d.PullRequest != nil || d.Issue != nil || d.Comment != nil || d.MergeGroup != nil {
			return forge.Event{}, ErrShape
		}
		if !slices.Contains(actions, d.Action) {
			return forge.Event{}, nil
		}
		return forge.Event{Kind: kind}, nil
	}
}
