-- KEYS: the lock, and its queue's waiting and claimed jobs.
-- ARGV: take, renew or free, then name, token, lease. Returns 1 if the lock is or was the caller's.
local lock, waiting, claimed = unpack(KEYS)
local verb, name, token, lease = unpack(ARGV)
local holder = redis.call('GET', lock)
if verb == 'take' and not holder then
  redis.call('SET', lock, token, 'PX', lease)
elseif holder ~= token then
  return 0
elseif verb == 'free' then
  requeue(waiting, claimed, name)
  redis.call('DEL', lock)
else
  redis.call('PEXPIRE', lock, lease)
end
return 1
