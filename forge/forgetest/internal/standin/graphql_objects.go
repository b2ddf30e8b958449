package standin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"humangate/gate"
)

func (q *query) root() object {
	viewer := object{"__typename": "User", "login": q.who.user.login, "databaseId": q.who.user.id} // even for a bot
	return object{"__typename": "Query", "viewer": viewer, "repository": resolver(func(args map[string]any) (any, error) {
		r := q.s.repoNamed(args)
		if r == nil || !r.visible(q.who) {
			return nil, errNotFound
		}
		return q.repository(r), nil
	})}
}

// repoNamed follows a rename, as GraphQL does.
func (s *Server) repoNamed(args map[string]any) *Repo {
	return s.names[strings.ToLower(fmt.Sprint(args["owner"], "/", args["name"]))]
}

// guarded is a field that takes a permission to read.
func (q *query) guarded(r *Repo, permission string, value func(args map[string]any) any) resolver {
	return func(args map[string]any) (any, error) {
		if err := authorize(q.who, access{permission: permission, level: read}, r); err != nil {
			return nil, err
		}
		return value(args), nil
	}
}

// actor names a bot without its "[bot]", and an account that is gone not at all.
func (q *query) actor(a *account) any {
	if q.s.accounts[a.id] == nil {
		return nil
	}
	return object{"__typename": string(a.kind), "login": strings.TrimSuffix(a.login, "[bot]"), "databaseId": a.id}
}

// DeleteUser removes an account. GraphQL then gives what it wrote no author.
func (s *Server) DeleteUser(who gate.Person) {
	defer s.lock()()
	delete(s.accounts, who.ID)
	delete(s.logins, strings.ToLower(who.Login))
}

func (q *query) repository(r *Repo) object {
	return object{
		"__typename": "Repository", "databaseId": r.id, "name": r.name, "owner": q.actor(r.owner), "isArchived": r.archived,
		"defaultBranchRef": q.guarded(r, "contents", func(map[string]any) any {
			if r.refs[heads+defaultBranch] == "" {
				return nil
			}
			return object{"name": defaultBranch}
		}),
		"refs": q.guarded(r, "contents", func(args map[string]any) any {
			prefix := fmt.Sprint(args["refPrefix"])
			refs := slices.DeleteFunc(slices.Collect(maps.Keys(r.refs)), func(ref string) bool { return !strings.HasPrefix(ref, prefix) })
			slices.Sort(refs)
			return connection(args, refs, func(ref string) int64 { return int64(slices.Index(refs, ref)) },
				func(ref string) object { return object{"name": strings.TrimPrefix(ref, prefix)} })
		}),
		"pullRequests": q.guarded(r, "pull_requests", func(args map[string]any) any {
			states, filtered := args["states"]
			pulls := slices.DeleteFunc(slices.Clone(r.pulls), func(p *pull) bool { return filtered && !strings.Contains(fmt.Sprint(states), p.graphState()) })
			return connection(args, pulls, func(p *pull) int64 { return p.id }, q.pull)
		}),
		"pullRequest": resolver(func(args map[string]any) (any, error) {
			p, err := r.pull(whole(args["number"]))
			if err = cmp.Or(authorize(q.who, access{permission: "pull_requests", level: read}, r), err); err != nil {
				return nil, err
			}
			return q.lagging(p)
		}),
		"collaborators": resolver(func(args map[string]any) (any, error) {
			login, one := args["login"].(string)
			people := slices.DeleteFunc(r.collaborators(), func(a *account) bool { return one && !strings.EqualFold(a.login, login) })
			return connection(args, people, func(a *account) int64 { return a.id }, func(a *account) object {
				return object{"node": q.actor(a), "permission": [...]string{"", "READ", "WRITE", "MAINTAIN", "ADMIN"}[r.role(a)]}
			}), authorize(q.who, access{permission: "metadata", level: read, role: gate.RoleWrite}, r)
		}),
	}
}

// lagging is a pull request that is asked for by number, and so falls behind as in [Repo.Lag].
func (q *query) lagging(p *pull) (any, error) {
	shown := *p
	switch lag := p.repo.lags[p.number]; {
	case lag == nil:
	case lag.missing > 0:
		lag.missing--
		return nil, errNotFound
	case lag.stale > 0 && p.formerHead != "":
		lag.stale--
		shown.head = p.formerHead
	}
	return q.pull(&shown), nil
}

func (p *pull) graphState() string {
	if p.mergedBy != nil {
		return "MERGED"
	}
	return strings.ToUpper(p.state())
}

func (q *query) pull(p *pull) object {
	r := p.repo
	out := object{
		"__typename": "PullRequest", "number": p.number, "title": p.topicJSON("").Title, "state": p.graphState(), "isDraft": p.draft,
		"closedAt": stamp(p.closed), "author": q.actor(p.author), "headRefOid": p.head, "headRefName": p.from, "baseRefName": p.target,
		"isCrossRepository": p.source != r, "headRepository": q.repository(p.source),
		"comments": q.guarded(r, "pull_requests", func(args map[string]any) any {
			comments := slices.Clone(p.comments)
			if order, given := args["orderBy"].(map[string]any); given {
				slices.SortStableFunc(comments, func(a, b *comment) int { return a.updated.Compare(b.updated) })
				if order["direction"] == "DESC" {
					slices.Reverse(comments)
				}
			}
			return connection(args, comments, func(m *comment) int64 { return m.id }, func(m *comment) object { return q.comment("IssueComment", m) })
		}),
		"reviews": q.guarded(r, "pull_requests", func(args map[string]any) any {
			return connection(args, p.reviews, func(v *review) int64 { return v.id }, q.review)
		}),
		"commits": q.guarded(r, "contents", func(args map[string]any) any { // it knows only the last
			return connection(args, []string{p.head}, func(string) int64 { return 1 }, func(id string) object { return object{"commit": q.commit(r, id)} })
		}),
		"timelineItems": q.guarded(r, "pull_requests", func(args map[string]any) any {
			forced := slices.DeleteFunc(slices.Clone(p.source.activity), func(a *activity) bool {
				return a.ref != heads+p.from || a.kind != "force_push" || a.id < p.id
			})
			return connection(args, forced, func(a *activity) int64 { return a.id }, func(a *activity) object {
				return object{"__typename": "HeadRefForcePushedEvent", "id": nodeID("HRFPE", a.id)}
			})
		}),
	}
	if p.trunk != "" {
		out["stack"] = object{"baseRefName": p.trunk}
	}
	return out
}

func (q *query) commit(r *Repo, id string) object {
	return object{"oid": id, "status": q.guarded(r, "statuses", func(map[string]any) any {
		var contexts []object
		for _, s := range r.latestStatuses(id) {
			contexts = append(contexts, object{
				"__typename": "StatusContext", "context": s.context, "state": strings.ToUpper(string(s.Signal)), "creator": q.actor(s.creator),
				"description": nullable(s.Description), "targetUrl": nullable(s.URL), "createdAt": r.simpleStatusJSON(s).CreatedAt,
			})
		}
		if contexts == nil {
			return nil
		}
		return object{"contexts": contexts}
	})}
}

// comment doesn't tell whether an App wrote it for its author: GraphQL has no field for that.
func (q *query) comment(typeName string, m *comment) object {
	return object{"__typename": typeName, "fullDatabaseId": fmt.Sprint(m.id), "author": q.actor(m.author), "body": m.body, "createdAt": m.created, "updatedAt": m.updated}
}

func (q *query) review(v *review) object {
	return object{
		"__typename": "PullRequestReview", "fullDatabaseId": fmt.Sprint(v.id), "author": q.actor(v.author), "body": v.body,
		"state": strings.ToUpper(v.state), "submittedAt": v.submitted,
		"comments": q.guarded(v.pull.repo, "pull_requests", func(args map[string]any) any {
			return connection(args, v.lines, func(l *lineComment) int64 { return l.id },
				func(l *lineComment) object { return q.comment("PullRequestReviewComment", &l.comment) })
		}),
	}
}
