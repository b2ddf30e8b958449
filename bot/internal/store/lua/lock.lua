-- KEYS: the lock, its queue's waiting and claimed jobs, and the record of the lock's name.
-- ARGV: take or free, then name, token, lease.
-- Returns nothing unless the lock is or was the caller's, and else 1 and, if it was taken, the record.
local lock, waiting, claimed, record = unpack(KEYS)
local verb, name, token, lease = unpack(ARGV)
local holder = redis.call('GET', lock)
if verb == 'take' and not holder then
  redis.call('SET', lock, token, 'PX', lease)
elseif holder ~= token then
  return {}
elseif verb == 'free' then
  requeue(waiting, claimed, name)
  redis.call('DEL', lock)
else
  redis.call('PEXPIRE', lock, lease)
end
return {1, verb == 'take' and redis.call('GET', record)}
