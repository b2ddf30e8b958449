package fakeforge

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/samber/lo"

	"humangate/forge"
)

// These are small, so that stories meet the end of a page and a conversation that is too long.
const (
	listedPulls    = 3
	listedComments = 12
)

// ListPulls implements [forge.Lister].
func (c queuer) ListPulls(ctx context.Context, ref forge.Repo, after string) (forge.PullPage, error) {
	return ask(ctx, c.Client, Call{Method: "ListPulls", About: after}, ref, func(r *Repo) (forge.PullPage, error) {
		page := forge.PullPage{Repo: r.ref, Queued: len(r.queue) > 0}
		last, _ := strconv.Atoi(after)
		for _, p := range r.pulls[last:] {
			switch {
			case p.Closed || p.deleted:
			case len(page.Pulls) == listedPulls:
				page.Next = strconv.Itoa(p.Number - 1)
				return page, nil
			default:
				page.Pulls = append(page.Pulls, r.listed(p))
			}
		}
		return page, nil
	})
}

func (r *Repo) listed(p *pull) forge.ListedPull {
	comments := r.commentsOn(p.Number)
	out := forge.ListedPull{Number: p.Number, Author: p.Author, Head: p.Head, From: p.From, Target: p.Target, Title: p.title, Draft: p.Draft,
		Statuses: map[string]forge.Status{}, Comments: len(comments), Reviews: r.reviewsOf(p.Number)}
	out.Doubtful = r.refusals["Pull"] != nil // what it refuses to tell alone, it doesn't tell in a list
	for _, s := range r.statuses {
		if s.Commit == p.Head {
			out.Statuses[s.Context] = s.Status
		}
	}
	for i, push := range r.pushes[p.source] {
		if i > p.firstPush && (push.From == "" || !r.commits[push.To].contains(r.commits[push.From])) {
			out.ForcePush = strconv.Itoa(i)
		}
	}
	if updated := lo.LatestBy(comments, func(c forge.Comment) time.Time { return c.Updated }).Updated; updated.Before(now()) {
		out.Stamp = fmt.Sprint(len(comments), updated.Unix())
	}
	return out
}

// Conversations implements [forge.Lister].
func (c queuer) Conversations(ctx context.Context, ref forge.Repo, numbers []int) (map[int][]forge.Comment, error) {
	return ask(ctx, c.Client, Call{Method: "Conversations", About: fmt.Sprint(numbers)}, ref, func(r *Repo) (map[int][]forge.Comment, error) {
		all := map[int][]forge.Comment{}
		for _, number := range numbers {
			if comments := r.commentsOn(number); len(comments) <= listedComments {
				all[number] = comments
			}
		}
		return all, nil
	})
}
