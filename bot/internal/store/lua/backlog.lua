-- ARGV: queue, now. Returns how many jobs are due, and when the oldest was.
local queue, now = unpack(ARGV)
reap(queue)
local due = redis.call('ZCOUNT', waiting(queue), '-inf', now)
if due == 0 then return {0, 0} end
return {due, tonumber(redis.call('ZRANGE', waiting(queue), 0, 0, 'WITHSCORES')[2])}
