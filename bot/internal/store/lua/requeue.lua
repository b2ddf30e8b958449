-- This is put before every script. A script touches only the keys in KEYS, since
-- hosted services refuse any other; rediskeys.go has their names.

-- Makes a claimed job wait again, from when it was due.
local function requeue(waiting, claimed, id)
  local due = redis.call('HGET', claimed, id)
  if due then
    redis.call('ZADD', waiting, 'LT', due, id)
    redis.call('HDEL', claimed, id)
  end
end

