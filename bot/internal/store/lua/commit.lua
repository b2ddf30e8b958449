-- KEYS: a receipt, the undo log, and then those of each step in turn.
-- ARGV: how long to keep the receipt (0 if nothing is written), the time in
-- milliseconds, and then steps of four: kind, entry's key or job's id, value, number. Conditions come first.
local receipt = ARGV[1] ~= '0' and KEYS[1]

-- The client sends a call again if it got no reply. The receipt gives it the first answer.
local answer = receipt and redis.call('GET', receipt)
if answer then return answer end

local used = 2
local function nextKey()
  used = used + 1
  return KEYS[used]
end

-- While a snapshot is being taken, what is about to change goes into its log first.
local undo = receipt and redis.call('EXISTS', KEYS[2]) == 1 and KEYS[2]

local function nextRecord()
  local key = nextKey()
  if undo and redis.call('HEXISTS', undo, key) == 0 then
    local was, life = redis.call('GET', key), redis.call('PTTL', key)
    redis.call('HSET', undo, key, was and string.format('%.0f:', life < 0 and 0 or ARGV[2] + life) .. was or '')
  end
  return key
end

local function nextList(member)
  local order, values = nextKey(), nextKey()
  if undo then
    local was = redis.call('HGET', values, member)
    redis.call('HSETNX', undo, values .. '\0' .. member, was and '0:' .. was or '')
  end
  return order, values
end

local function apply()
  for i = 3, #ARGV, 4 do
    local kind, member, value, number = unpack(ARGV, i, i + 3)
    if kind == 'hold' then
      if redis.call('GET', nextKey()) ~= value then return 'lost' end
    elseif kind == 'expect' then
      if redis.call('GET', nextKey()) ~= value then return 'conflict' end
    elseif kind == 'absent' then
      if redis.call('EXISTS', nextKey()) == 1 then return 'conflict' end
    elseif kind == 'put' and number == '0' then
      redis.call('SET', nextRecord(), value)
    elseif kind == 'put' then
      redis.call('SET', nextRecord(), value, 'PX', number)
    elseif kind == 'delete' then
      redis.call('DEL', nextRecord())
    elseif kind == 'add' then
      local order, values = nextList(member)
      redis.call('ZADD', order, 0, member)
      redis.call('HSET', values, member, value)
    elseif kind == 'remove' then
      local order, values = nextList(member)
      redis.call('ZREM', order, member)
      redis.call('HDEL', values, member)
    elseif kind == 'schedule' then
      redis.call('ZADD', nextKey(), 'LT', number, member)
    elseif kind == 'finish' then
      redis.call('HDEL', nextKey(), member)
      redis.call('DEL', nextKey())
    elseif kind == 'unlock' then
      redis.call('DEL', nextKey())
    end
  end
  return 'ok'
end

answer = apply()
if receipt then redis.call('SET', receipt, answer, 'PX', ARGV[1]) end
return answer
