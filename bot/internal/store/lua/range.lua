-- KEYS: a list's order and its values. ARGV: the arguments of ZRANGE. Returns keys and values in turn.
local entries = {}
for i, key in ipairs(redis.call('ZRANGE', KEYS[1], unpack(ARGV))) do
  entries[2 * i - 1], entries[2 * i] = key, redis.call('HGET', KEYS[2], key)
end
return entries
