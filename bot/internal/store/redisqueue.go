package store

import (
	"context"
	"crypto/rand"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/samber/lo"
)

// candidates is how many jobs a claim is ready to take, since other replicas may take some first.
const candidates = 8

// Claim takes one call if the queue's [outlook] is right, and else that call corrects it for another.
func (s *redisStore) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*Job, error) {
	outlook := s.outlooks.of(queue)
	for first := true; ; first = false {
		call, asked := claimCall{queue, now, rand.Text(), candidates, outlook.ids(), skip}, time.Now()
		reply, err := call.run(ctx, s)
		if err != nil {
			return nil, err
		}
		elsewhere := outlook.correct(reply)
		if reply.id != "" {
			lock := newLock(queue, reply.id)
			lock.token = call.token
			outlook.count(reply.id, +1)
			s.leases.keep(lock, asked, func(finished bool) {
				if outlook.count(reply.id, -1); !finished {
					s.wakers.wake(queue)
				}
			})
			return &Job{Lock: lock, ID: reply.id, Due: reply.due}, nil
		}
		if mayHaveLapsed := first && !lo.Every(call.ids, elsewhere); len(reply.next) == 0 && !mayHaveLapsed {
			return nil, nil
		}
	}
}

// outlook is the jobs of a queue that the next claim is likely to need. A script must
// be given its keys beforehand, and the key of a job's lock holds the job's id.
type outlook struct {
	mu        sync.Mutex
	next      []string       // due, when a claim last found any
	scheduled []string       // the latest by this process
	elsewhere []string       // claimed by other processes, whose locks may lapse
	held      map[string]int // claimed by this one, which finds out about a lapse when it renews
}

type outlooks struct{ byQueue sync.Map }

func (all *outlooks) of(queue string) *outlook {
	known, _ := all.byQueue.LoadOrStore(queue, &outlook{held: map[string]int{}})
	return known.(*outlook)
}

// scheduled notes the jobs that tx schedules.
func (all *outlooks) scheduled(tx *Tx) {
	for _, op := range tx.ops {
		if op.kind == opSchedule {
			o := all.of(op.in)
			o.mu.Lock()
			o.scheduled = append(o.scheduled[max(0, len(o.scheduled)+1-candidates):], op.key)
			o.mu.Unlock()
		}
	}
}

func (o *outlook) ids() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return lo.Union(o.next, o.scheduled, o.elsewhere)
}

// correct takes in what a claim has found, and returns the jobs that other processes have.
func (o *outlook) correct(reply claimReply) []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(reply.next) > 0 { // else they may only have been skipped
		o.next = reply.next
	}
	o.elsewhere = slices.DeleteFunc(reply.claimed, func(id string) bool { return o.held[id] > 0 })
	return o.elsewhere
}

func (o *outlook) count(id string, holders int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.held[id] += holders; o.held[id] == 0 {
		delete(o.held, id)
	}
}

// claimCall is a call of lua/claim.lua.
type claimCall struct {
	queue string
	now   time.Time
	token string
	find  int      // how many due jobs; with 0 it claims none
	ids   []string // the jobs that it may claim, or requeue if their locks have lapsed
	skip  []string
}

type claimReply struct {
	id      string // of the job that it has claimed, if any
	due     time.Time
	claimed []string // before, by anyone
	next    []string
}

func (c claimCall) run(ctx context.Context, s *redisStore) (claimReply, error) {
	keys := []string{redisWaiting(c.queue), redisClaimed(c.queue)}
	args := []any{c.now.UnixMicro(), c.token, s.leases.length.Milliseconds(), c.find}
	for _, id := range c.ids {
		keys, args = append(keys, redisLock(c.queue, id)), append(args, id)
	}
	lists, err := s.run(ctx, claimScript, keys, append(args, lo.ToAnySlice(c.skip)...)...).Slice()
	if err != nil {
		return claimReply{}, redisError(err)
	}
	reply := claimReply{claimed: replyStrings(lists[1]), next: replyStrings(lists[2])}
	if job := replyStrings(lists[0]); len(job) > 0 {
		var due float64
		due, err = strconv.ParseFloat(job[1], 64)
		reply.id, reply.due = job[0], fromMicros(int64(math.Round(due)))
	}
	return reply, redisError(err)
}

func (s *redisStore) Backlog(ctx context.Context, queue string, now time.Time) (int, time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	claimed, err := s.client.HKeys(ctx, redisClaimed(queue)).Result()
	if err != nil {
		return 0, time.Time{}, redisError(err)
	}
	if _, err := (claimCall{queue: queue, now: now, ids: claimed}).run(ctx, s); err != nil {
		return 0, time.Time{}, err
	}
	reply, err := s.run(ctx, backlogScript, []string{redisWaiting(queue)}, now.UnixMicro()).Int64Slice()
	if err != nil || reply[0] == 0 {
		return 0, time.Time{}, redisError(err)
	}
	return int(reply[0]), fromMicros(reply[1]), nil
}
