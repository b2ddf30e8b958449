-- ARGV: a receipt's id (empty if nothing is written), how long to keep it, and
-- then steps of five: kind, list or queue, key, value, number. Conditions come first.
local receipt = ARGV[1] ~= '' and 'humangate:receipt:' .. ARGV[1]

-- The client sends a call again if it got no reply. The receipt gives it the first answer.
local answer = receipt and redis.call('GET', receipt)
if answer then return answer end

local function apply()
  for i = 3, #ARGV, 5 do
    local kind, name, key, value, number = unpack(ARGV, i, i + 4)
    if kind == 'hold' then
      if redis.call('GET', lock(name, key)) ~= value then return 'lost' end
    elseif kind == 'expect' then
      if redis.call('GET', record(key)) ~= value then return 'conflict' end
    elseif kind == 'absent' then
      if redis.call('EXISTS', record(key)) == 1 then return 'conflict' end
    elseif kind == 'put' and number == '0' then
      redis.call('SET', record(key), value)
    elseif kind == 'put' then
      redis.call('SET', record(key), value, 'PX', number)
    elseif kind == 'delete' then
      redis.call('DEL', record(key))
    elseif kind == 'add' then
      redis.call('ZADD', order(name), 0, key)
      redis.call('HSET', values(name), key, value)
    elseif kind == 'remove' then
      redis.call('ZREM', order(name), key)
      redis.call('HDEL', values(name), key)
    elseif kind == 'schedule' then
      schedule(name, key, number)
    elseif kind == 'finish' then
      redis.call('HDEL', claimed(name), key)
      redis.call('DEL', lock(name, key))
    end
  end
  return 'ok'
end

answer = apply()
if receipt then redis.call('SET', receipt, answer, 'PX', ARGV[2]) end
return answer
