package store

import (
	"context"
	"crypto/rand"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/samber/lo"
)

// candidates is how many jobs a claim chooses from, since other replicas may take some first.
const candidates = 16

// Claim takes two calls, because a script must be given its keys, and a lock's key holds its job's id.
func (s *redisStore) Claim(ctx context.Context, queue string, now time.Time, skip []string) (*Job, error) {
	args := append([]any{now.UnixMicro(), candidates}, lo.ToAnySlice(skip)...)
	ids, err := s.run(ctx, surveyScript, []string{redisWaiting(queue), redisClaimed(queue)}, args...).StringSlice()
	if err != nil {
		return nil, redisError(err)
	}
	skipped, wanted := lo.FilterReject(ids, func(id string, _ int) bool {
		return slices.ContainsFunc(skip, func(prefix string) bool { return strings.HasPrefix(id, prefix) })
	})
	token, asked := rand.Text(), time.Now()
	reply, err := claimCall{queue, now, token, wanted, skipped}.run(ctx, s)
	if err != nil || len(reply) == 0 {
		return nil, err
	}
	due, err := strconv.ParseFloat(reply[1], 64)
	if err != nil {
		return nil, redisError(err)
	}
	lock := newLock(queue, reply[0])
	lock.token = token
	s.keep(lock, asked, func() { s.wakers.wake(queue) })
	return &Job{Lock: lock, ID: lock.name, Due: fromMicros(int64(math.Round(due)))}, nil
}

// claimCall claims one of wanted, by lua/claim.lua. It requeues those of
// wanted and others whose locks have lapsed.
type claimCall struct {
	queue          string
	now            time.Time
	token          string
	wanted, others []string
}

// run returns the claimed job's id and due time, or nothing.
func (c claimCall) run(ctx context.Context, s *redisStore) ([]string, error) {
	if len(c.wanted)+len(c.others) == 0 {
		return nil, nil
	}
	keys := []string{redisWaiting(c.queue), redisClaimed(c.queue)}
	args := []any{c.now.UnixMicro(), c.token, s.lease.Milliseconds(), len(c.wanted)}
	for _, id := range slices.Concat(c.wanted, c.others) {
		keys, args = append(keys, redisLock(c.queue, id)), append(args, id)
	}
	reply, err := s.run(ctx, claimScript, keys, args...).StringSlice()
	return reply, redisError(err)
}

func (s *redisStore) Backlog(ctx context.Context, queue string, now time.Time) (int, time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	claimed, err := s.client.HKeys(ctx, redisClaimed(queue)).Result()
	if err != nil {
		return 0, time.Time{}, redisError(err)
	}
	if _, err := (claimCall{queue: queue, now: now, others: claimed}).run(ctx, s); err != nil {
		return 0, time.Time{}, err
	}
	reply, err := s.run(ctx, backlogScript, []string{redisWaiting(queue)}, now.UnixMicro()).Int64Slice()
	if err != nil || reply[0] == 0 {
		return 0, time.Time{}, redisError(err)
	}
	return int(reply[0]), fromMicros(reply[1]), nil
}
