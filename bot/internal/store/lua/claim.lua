-- Claims the job that has been due longest, if it is among those whose locks are given.
-- Before that it requeues those of them whose locks have lapsed.
-- KEYS: a queue's waiting and claimed jobs, and then some jobs' locks.
-- ARGV: now, token, lease, how many due jobs to find, each of those jobs' ids, and then the prefixes to skip.
-- Returns three lists: the job's id and due time, or nothing; the other claimed ids; the ids that are next.
local waiting, claimed = KEYS[1], KEYS[2]
local now, token, lease, most = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])

local locks = {}
for i = 3, #KEYS do locks[ARGV[i + 2]] = KEYS[i] end

local others, isClaimed = {}, {}
for _, id in ipairs(redis.call('HKEYS', claimed)) do
  local holder = not locks[id] or redis.call('GET', locks[id])
  -- This call has been sent before, and its reply was lost.
  if holder == token then return {{id, redis.call('HGET', claimed, id)}, {}, {}} end
  if holder then
    others[#others + 1], isClaimed[id] = id, true
  else
    requeue(waiting, claimed, id)
  end
end

local skip, lengths, seen = {}, {}, {}
for i = #KEYS + 3, #ARGV do
  local length = #ARGV[i]
  skip[ARGV[i]] = true
  if not seen[length] then seen[length], lengths[#lengths + 1] = true, length end
end

local function free(id)
  for i = 1, #lengths do
    if skip[id:sub(1, lengths[i])] then return false end
  end
  return not isClaimed[id]
end

local found, due, from, page = {}, redis.call('ZCOUNT', waiting, '-inf', now), 0, most
while from < due and #found < most do
  for _, id in ipairs(redis.call('ZRANGE', waiting, from, math.min(from + page, due) - 1)) do
    if #found < most and free(id) then found[#found + 1] = id end
  end
  from, page = from + page, page * 2
end

if not locks[found[1]] then return {{}, others, found} end
local id = table.remove(found, 1)
local since = redis.call('ZSCORE', waiting, id)
redis.call('SET', locks[id], token, 'PX', lease)
redis.call('HSET', claimed, id, since)
redis.call('ZREM', waiting, id)
return {{id, since}, others, found}
