package store

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// sentinelTimeout is well below callTimeout, because the client leaves a Sentinel
// that is silent only if that fails before the call's own time is up.
const sentinelTimeout = 800 * time.Millisecond

var errNotReplicated = errors.New("no replica has confirmed the write, so a failover could lose it")

// newSentinelClient returns a client for whichever server the Sentinels at a URL name as the primary.
func newSentinelClient(address string, timeout time.Duration) (*redis.Client, error) {
	options, err := redis.ParseFailoverURL(address)
	if err != nil || options.MasterName == "" {
		// The library's error quotes the URL, or parts of it.
		return nil, errors.New("the URL for Sentinel is not one such as redis://:sentinel-password@host:26379/0" +
			"?master_name=humangate&addr=other-host:26379&password=redis-password; correct it, and percent-encode the passwords")
	}
	if options.ReplicaOnly || options.RouteByLatency || options.RouteRandomly {
		return nil, errors.New("a replica's data can be out of date; leave replica_only, route_by_latency and route_randomly out of the URL")
	}
	if options.TLSConfig != nil {
		options.TLSConfig.ServerName = "" // each server's own, and not the first Sentinel's
	}
	options.Protocol = 2
	options.ContextTimeoutEnabled = true
	options.ReadTimeout, options.WriteTimeout, options.MaxRetries = sentinelTimeout, sentinelTimeout, -1
	options.DialTimeout, options.DialerRetries = timeout, 1
	options.Dialer = redis.NewDialer(&redis.Options{DialTimeout: sentinelTimeout, TLSConfig: options.TLSConfig})
	// Only its context bounds a call to the primary.
	return redis.NewFailoverClient(options).WithTimeout(0), nil
}

// runReplicated succeeds only once a replica has the transaction too, since
// Redis itself answers before that. A primary that has no replica, as after a
// failover between two servers, takes it alone; min-replicas-to-write forbids that.
//
// A lock needs no such care. Replicas get all writes in order, so one that has a
// commit has the locks that it held, and a lock that a failover loses fails its next commit.
func (c *commitCall) runReplicated(ctx context.Context, client *redis.Client) (answer string, err error) {
	conn := client.Conn() // WAIT is about the writes of its own connection
	defer conn.Close()
	if answer, err = commitScript.Run(ctx, conn, c.keys, c.args...).Text(); answer != "ok" {
		return answer, err
	}
	// A primary's role is "master", its offset, and its replicas that are in step.
	role, err := conn.Do(ctx, "role").Slice()
	if err != nil {
		return "", err
	} else if len(role) != 3 {
		return "", errNotReplicated
	} else if replicas, ok := role[2].([]any); ok && len(replicas) == 0 {
		return answer, nil
	}
	deadline, _ := ctx.Deadline()
	confirmed, err := conn.Wait(ctx, 1, max(time.Until(deadline)*3/4, time.Millisecond)).Result()
	if err == nil && confirmed == 0 {
		err = errNotReplicated
	}
	return answer, err
}
