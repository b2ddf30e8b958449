-- KEYS: a queue's waiting jobs. ARGV: now. Returns how many are due, and when the oldest was.
local due = redis.call('ZCOUNT', KEYS[1], '-inf', ARGV[1])
if due == 0 then return {0, 0} end
return {due, tonumber(redis.call('ZRANGE', KEYS[1], 0, 0, 'WITHSCORES')[2])}
