-- Finds the jobs whose locks claim.lua needs.
-- KEYS: a queue's waiting and claimed jobs. ARGV: now, how many to find, and the prefixes to skip.
-- Returns all claimed ids, and then the first of the others that are due and not skipped.
local waiting, claimed, now, most = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])

local ids, isClaimed = redis.call('HKEYS', claimed), {}
for _, id in ipairs(ids) do isClaimed[id] = true end
most = most + #ids

local skip, lengths, seen = {}, {}, {}
for i = 3, #ARGV do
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

local due, from, page = redis.call('ZCOUNT', waiting, '-inf', now), 0, 16
while from < due do
  for _, id in ipairs(redis.call('ZRANGE', waiting, from, math.min(from + page, due) - 1)) do
    if free(id) then ids[#ids + 1] = id end
    if #ids == most then return ids end
  end
  from, page = from + page, page * 2
end
return ids
