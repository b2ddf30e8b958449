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

-- Returns keys and values in turn, of the entries of a list that the arguments of ZRANGE select.
local function entries(order, values, ...)
  local flat = {}
  for i, key in ipairs(redis.call('ZRANGE', order, ...)) do
    local value = redis.call('HGET', values, key)
    if not value then error(values .. ' has lost an entry, as when Redis drops keys; restore the store from a backup', 0) end
    flat[2 * i - 1], flat[2 * i] = key, value
  end
  return flat
end

