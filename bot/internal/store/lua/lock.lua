-- ARGV: take, renew or free, then queue, name, token, lease. Returns 1 if the lock is or was the caller's.
local verb, queue, name, token, lease = unpack(ARGV)
local holder = redis.call('GET', lock(queue, name))
if verb == 'take' and not holder then
  redis.call('SET', lock(queue, name), token, 'PX', lease)
elseif holder ~= token then
  return 0
elseif verb == 'free' then
  requeue(queue, name)
  redis.call('DEL', lock(queue, name))
else
  redis.call('PEXPIRE', lock(queue, name), lease)
end
return 1
