-- KEYS: a receipt, and then those of each step in turn.
-- ARGV: how long to keep the receipt (0 if nothing is written), and then steps of
-- four: kind, entry's key or job's id, value, number. Conditions come first.
local receipt = ARGV[1] ~= '0' and KEYS[1]

-- The client sends a call again if it got no reply. The receipt gives it the first answer.
local answer = receipt and redis.call('GET', receipt)
if answer then return answer end

local used = 1
local function nextKey()
  used = used + 1
  return KEYS[used]
end

local function apply()
  for i = 2, #ARGV, 4 do
    local kind, member, value, number = unpack(ARGV, i, i + 3)
    if kind == 'hold' then
      if redis.call('GET', nextKey()) ~= value then return 'lost' end
    elseif kind == 'expect' then
      if redis.call('GET', nextKey()) ~= value then return 'conflict' end
    elseif kind == 'absent' then
      if redis.call('EXISTS', nextKey()) == 1 then return 'conflict' end
    elseif kind == 'put' and number == '0' then
      redis.call('SET', nextKey(), value)
    elseif kind == 'put' then
      redis.call('SET', nextKey(), value, 'PX', number)
    elseif kind == 'delete' then
      redis.call('DEL', nextKey())
    elseif kind == 'add' then
      redis.call('ZADD', nextKey(), 0, member)
      redis.call('HSET', nextKey(), member, value)
    elseif kind == 'remove' then
      redis.call('ZREM', nextKey(), member)
      redis.call('HDEL', nextKey(), member)
    elseif kind == 'schedule' then
      redis.call('ZADD', nextKey(), 'LT', number, member)
    elseif kind == 'finish' then
      redis.call('HDEL', nextKey(), member)
      redis.call('DEL', nextKey())
    end
  end
  return 'ok'
end

answer = apply()
if receipt then redis.call('SET', receipt, answer, 'PX', ARGV[1]) end
return answer
