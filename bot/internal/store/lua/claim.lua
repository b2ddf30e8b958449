-- Of some jobs, requeues those whose locks have lapsed, and claims the one that has been due longest.
-- KEYS: a queue's waiting and claimed jobs, and then each job's lock.
-- ARGV: now, token, lease, how many of the jobs (the first so many) may be claimed, and then each job's id.
-- Returns id and due time, or nothing.
local waiting, claimed = KEYS[1], KEYS[2]
local now, token, lease, wanted = tonumber(ARGV[1]), ARGV[2], ARGV[3], tonumber(ARGV[4])

local first
for i = 1, #KEYS - 2 do
  local id, lock = ARGV[4 + i], KEYS[2 + i]
  local due = redis.call('HGET', claimed, id)
  local holder = due and redis.call('GET', lock)
  -- This call has been sent before, and its reply was lost.
  if holder == token then return {id, due} end
  if not holder then
    requeue(waiting, claimed, id)
    local rank = i <= wanted and redis.call('ZRANK', waiting, id)
    -- Requeuing moves the ranks, so the earlier one is read again.
    if rank and (not first or rank < redis.call('ZRANK', waiting, first.id)) then first = {id = id, lock = lock} end
  end
end

local due = first and redis.call('ZSCORE', waiting, first.id)
if not due or tonumber(due) > now then return {} end
redis.call('SET', first.lock, token, 'PX', lease)
redis.call('HSET', claimed, first.id, due)
redis.call('ZREM', waiting, first.id)
return {first.id, due}
