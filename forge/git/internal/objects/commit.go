package objects

import (
	"bytes"
	"container/heap"
	"context"
	"encoding/hex"
	"slices"
	"strconv"
)

const (
	maxParents    = 64
	maxCandidates = 64       // for merge bases
	stepWork      = 12 << 10 // so a walk ends after about 20,000 commits
)

// commit is what a walk needs of one.
type commit struct {
	tree    oid
	parents []oid
	date    int64 // the committer's; it orders a walk, and never changes its answer
	size    int64
}

// parseCommit accepts only a commit that starts as git writes one.
func (f Format) parseCommit(data []byte) (*commit, bool) {
	c := &commit{size: int64(len(data))}
	line := func(prefix string) (value []byte, ok bool) {
		rest, ok := bytes.CutPrefix(data, []byte(prefix))
		if ok {
			value, data, ok = bytes.Cut(rest, []byte("\n"))
		}
		return value, ok
	}
	value, _ := line("tree ")
	var err error
	if c.tree, err = f.parse(string(value)); err != nil {
		return nil, false
	}
	for value, ok := line("parent "); ok; value, ok = line("parent ") {
		parent, err := f.parse(string(value))
		if c.parents = append(c.parents, parent); err != nil || len(c.parents) > maxParents {
			return nil, false
		}
	}
	_, hasAuthor := line("author ")
	value, hasCommitter := line("committer ")
	seconds, _, _ := bytes.Cut(bytes.TrimSpace(value[bytes.LastIndexByte(value, '>')+1:]), []byte(" "))
	c.date, _ = strconv.ParseInt(string(seconds), 10, 64) // any date will do
	return c, hasAuthor && hasCommitter
}

func (c *commit) keep(key objectKey) { commits.add(key, c, entryBytes+len(oid{})*(2+cap(c.parents))) }

func (r *reader) commit(id oid) (*commit, error) {
	if c, ok := commits.get(objectKey{r.view.space, id}); ok {
		return c, nil
	}
	o, err := r.load(id, kindCommit)
	if err != nil {
		return nil, err
	}
	c, ok := r.format.parseCommit(o.data)
	if !ok {
		return nil, decline("an odd commit")
	}
	c.keep(objectKey{r.view.space, id})
	return c, nil
}

// MergeBases returns what git merge-base --all does, in any order: the common
// ancestors of two commits that are no ancestor of another.
func (s *Store) MergeBases(ctx context.Context, a, b string) (ids []string, err error) {
	err = s.walk(ctx, a, b, func(r *reader, a, b oid) error {
		found, err := r.mergeBases(a, b)
		for _, id := range found {
			ids = append(ids, hex.EncodeToString(id[:r.format]))
		}
		return err
	})
	return ids, err
}

// Contains reports whether commit is tip or one of its ancestors. The store must have both.
func (s *Store) Contains(ctx context.Context, tip, commit string) (contains bool, err error) {
	err = s.walk(ctx, commit, tip, func(r *reader, commit, tip oid) (err error) {
		contains, err = r.reachable(commit, []oid{tip})
		return err
	})
	return contains, err
}

func (s *Store) walk(ctx context.Context, a, b string, use func(r *reader, a, b oid) error) error {
	return s.read(ctx, func(r *reader) error {
		first, err := r.format.parse(a)
		if err != nil {
			return err
		}
		second, err := r.format.parse(b)
		if err != nil {
			return err
		}
		return use(r, first, second)
	})
}

func (r *reader) mergeBases(a, b oid) ([]oid, error) {
	candidates, err := r.common(a, []oid{b})
	if err != nil || len(candidates) < 2 {
		return candidates, err
	}
	if len(candidates) > maxCandidates {
		return nil, decline("many merge bases")
	}
	var best []oid
	for i, id := range candidates {
		if below, err := r.reachable(id, slices.Concat(candidates[:i], candidates[i+1:])); err != nil {
			return nil, err
		} else if !below {
			best = append(best, id)
		}
	}
	return best, nil
}

// reachable reports whether id is among tips and their ancestors.
func (r *reader) reachable(id oid, tips []oid) (bool, error) {
	candidates, err := r.common(id, tips)
	return slices.Contains(candidates, id), err
}

// marks says what a walk knows of a commit.
type marks byte

const (
	fromOne    marks = 1 << iota // it can be reached from the one side
	fromOthers                   // and from the other
	stale                        // it is an ancestor of a common ancestor
)

type node struct {
	*commit
	id     *oid
	marks  marks
	queued bool
}

// frontier is the commits whose marks have yet to reach their parents, the newest first.
type frontier struct {
	queue []*node
	fresh int // how many of them are not stale
}

func (f *frontier) Len() int           { return len(f.queue) }
func (f *frontier) Less(i, j int) bool { return f.queue[i].date > f.queue[j].date }
func (f *frontier) Swap(i, j int)      { f.queue[i], f.queue[j] = f.queue[j], f.queue[i] }

func (f *frontier) Push(x any) {
	n := x.(*node)
	f.queue, n.queued = append(f.queue, n), true
}

func (f *frontier) Pop() any {
	n := f.queue[len(f.queue)-1]
	f.queue, n.queued = f.queue[:len(f.queue)-1], false
	return n
}

func (f *frontier) mark(n *node, m marks) {
	if n.marks&m == m {
		return
	}
	if n.queued && n.marks&stale == 0 {
		f.fresh--
	}
	if n.marks |= m; n.marks&stale == 0 {
		f.fresh++
	}
	if !n.queued {
		heap.Push(f, n)
	}
}

// common returns common ancestors of one and any of others. All of the best are
// among them whatever the dates say, since no commit on the way to one of those
// can turn stale. Wrong dates can only add some of their ancestors.
func (r *reader) common(one oid, others []oid) ([]oid, error) {
	nodes := map[oid]*node{}
	var f frontier
	mark := func(ids []oid, m marks) error {
		for i, id := range ids {
			if nodes[id] == nil {
				c, err := r.commit(id)
				if err != nil {
					return err
				}
				nodes[id] = &node{commit: c, id: &ids[i]}
			}
			f.mark(nodes[id], m)
		}
		return r.spend(stepWork * len(ids))
	}
	err := mark([]oid{one}, fromOne)
	if err == nil {
		err = mark(others, fromOthers)
	}
	var found []*node
	for err == nil && f.fresh > 0 {
		n := heap.Pop(&f).(*node)
		m := n.marks
		if m&stale == 0 {
			f.fresh--
		}
		if m == fromOne|fromOthers {
			found, m = append(found, n), m|stale
		}
		err = mark(n.parents, m)
	}
	if err != nil {
		return nil, err
	}
	var ids []oid
	for _, n := range found {
		if n.marks&stale == 0 {
			ids = append(ids, *n.id)
		}
	}
	return ids, nil
}
