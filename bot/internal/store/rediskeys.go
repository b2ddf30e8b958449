package store

// The layout in Redis. Earlier releases have stored under these names, and their
// replicas may run beside this one, so none may change. They have no hash tag,
// which rules out a cluster.

// redisRecord is a string.
func redisRecord(key string) string { return "humangate:record:" + key }

// redisReceipt is a string that expires: the answer that a commit got.
func redisReceipt(id string) string { return "humangate:receipt:" + id }

// redisList is a sorted set of the entries' keys, and a hash of their values.
func redisList(list string) []string {
	return []string{"humangate:order:" + list, "humangate:list:" + list}
}

// redisWaiting is a sorted set of jobs' ids, by when they are due.
func redisWaiting(queue string) string { return "humangate:queue:" + queue }

// redisClaimed is a hash of jobs' ids to when they were due.
func redisClaimed(queue string) string { return "humangate:claimed:" + queue }

// redisLock is a string that expires: its holder's token. queue is empty unless
// the lock is a job's. NUL can be in no name, so it keeps the two apart.
func redisLock(queue, name string) string { return "humangate:lock:" + queue + "\x00" + name }
