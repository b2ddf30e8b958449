package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// What the store asks Redis about itself. It uses INFO, because hosted services forbid CONFIG.

func (s *redisStore) Instance(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	info := s.client.InfoMap(ctx, "server")
	if _, refused := errors.AsType[redis.Error](info.Err()); refused {
		return "", s.Ping(ctx) // INFO may be forbidden too
	}
	return info.Item("Server", "run_id"), redisError(info.Err())
}

func (s *redisStore) Warnings(ctx context.Context) []string {
	const advice = `set "appendonly yes" and "maxmemory-policy noeviction"`
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	info := s.client.InfoMap(ctx)
	if err := info.Err(); err != nil {
		return []string{fmt.Sprintf("could not find out whether Redis can lose data (%v); %s", err, advice)}
	}
	aof, policy := info.Item("Persistence", "aof_enabled"), info.Item("Memory", "maxmemory_policy")
	var warnings []string
	if aof == "" || policy == "" {
		warnings = append(warnings, "could not find out whether Redis can lose data (INFO doesn't say); "+advice)
	}
	if aof == "0" {
		warnings = append(warnings, `Redis has AOF off, so a crash loses deliveries and decisions; set "appendonly yes"`)
	}
	if policy != "" && policy != "noeviction" {
		warnings = append(warnings, fmt.Sprintf(`Redis drops keys when it is full (%s); set "maxmemory-policy noeviction"`, policy))
	}
	if info.Item("Cluster", "cluster_enabled") == "1" {
		warnings = append(warnings, "Redis is in cluster mode, which refuses the bot's transactions; use one with cluster mode off")
	}
	// INFO counts the good replicas only where min-replicas-to-write is set.
	if s.failsOver && info.Item("Replication", "min_slaves_good_slaves") == "" {
		warnings = append(warnings, `Redis takes writes while it has no replica, and a failover would lose them; run two replicas, and set "min-replicas-to-write 1"`)
	}
	return warnings
}
