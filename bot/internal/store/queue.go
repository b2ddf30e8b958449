package store

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"sync"
)

// queues is the embedded store's queues, in memory. Their users hold mu.
type queues struct {
	mu     sync.Mutex
	byName map[string]*queue
}

func (qs *queues) named(name string) *queue {
	if qs.byName[name] == nil {
		// Jobs are loaded in the order of their ids; one sort afterwards beats an insertion for each.
		qs.byName[name] = &queue{unsorted: true, due: map[string]int64{}, claimed: map[string]*Lock{}}
	}
	return qs.byName[name]
}

// apply brings the queues up to date with a written transaction.
func (qs *queues) apply(tx *Tx) {
	for _, op := range tx.ops {
		if op.kind == opSchedule {
			qs.named(op.in).schedule(op.key, op.due)
		}
	}
	for _, lock := range tx.finishes {
		delete(qs.named(lock.queue).claimed, lock.name)
	}
}

// queue is the embedded store's index of one queue. The file has only each id's
// earliest due time: claims live here alone, so a restart undoes them.
type queue struct {
	order    []waiting // by due time, then id
	unsorted bool      // order has not been made yet
	due      map[string]int64
	claimed  map[string]*Lock
}

type waiting struct {
	due int64
	id  string
}

func compareWaiting(a, b waiting) int {
	return cmp.Or(cmp.Compare(a.due, b.due), strings.Compare(a.id, b.id))
}

func (q *queue) schedule(id string, due int64) {
	old, ok := q.due[id]
	if ok && old <= due {
		return
	}
	q.due[id] = due
	if q.unsorted {
		return
	}
	if ok {
		i, _ := slices.BinarySearchFunc(q.order, waiting{old, id}, compareWaiting)
		q.order = slices.Delete(q.order, i, i+1)
	}
	i, _ := slices.BinarySearchFunc(q.order, waiting{due, id}, compareWaiting)
	q.order = slices.Insert(q.order, i, waiting{due, id})
}

// dueAt returns the jobs that are due at now, the oldest first.
func (q *queue) dueAt(now int64) []waiting {
	if q.unsorted {
		for id, due := range q.due {
			q.order = append(q.order, waiting{due, id})
		}
		slices.SortFunc(q.order, compareWaiting)
		q.unsorted = false
	}
	return q.order[:sort.Search(len(q.order), func(i int) bool { return q.order[i].due > now })]
}

// take removes and returns the oldest job that may be claimed.
func (q *queue) take(now int64, skip []string) (waiting, bool) {
	for i, job := range q.dueAt(now) {
		skipped := slices.ContainsFunc(skip, func(prefix string) bool { return strings.HasPrefix(job.id, prefix) })
		if skipped || q.claimed[job.id] != nil {
			continue
		}
		// Move the few jobs before it, not the many after it.
		copy(q.order[1:], q.order[:i])
		q.order = q.order[1:]
		delete(q.due, job.id)
		return job, true
	}
	return waiting{}, false
}
