-- ARGV: list, and then the arguments of ZRANGE. Returns keys and values in turn.
local list, entries = ARGV[1], {}
for i, key in ipairs(redis.call('ZRANGE', order(list), unpack(ARGV, 2))) do
  entries[2 * i - 1], entries[2 * i] = key, redis.call('HGET', values(list), key)
end
return entries
