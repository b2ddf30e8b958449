-- ARGV: queue, now, token, lease, and the prefixes to skip. Returns id and due time, or nothing.
local queue, now, token, lease = unpack(ARGV, 1, 4)

local holders = reap(queue)
for id, holder in pairs(holders) do
  -- This call has been sent before, and its reply was lost.
  if holder == token then return {id, redis.call('HGET', claimed(queue), id)} end
end

local skip, lengths, seen = {}, {}, {}
for i = 5, #ARGV do
  local length = #ARGV[i]
  skip[ARGV[i]] = true
  if not seen[length] then seen[length], lengths[#lengths + 1] = true, length end
end

local function free(id)
  for i = 1, #lengths do
    if skip[id:sub(1, lengths[i])] then return false end
  end
  return not holders[id]
end

local due, from, page = redis.call('ZCOUNT', waiting(queue), '-inf', now), 0, 16
while from < due do
  for _, id in ipairs(redis.call('ZRANGE', waiting(queue), from, math.min(from + page, due) - 1)) do
    if free(id) then
      local at = redis.call('ZSCORE', waiting(queue), id)
      redis.call('SET', lock(queue, id), token, 'PX', lease)
      redis.call('HSET', claimed(queue), id, at)
      redis.call('ZREM', waiting(queue), id)
      return {id, at}
    end
  end
  from, page = from + page, page * 2
end
return {}
