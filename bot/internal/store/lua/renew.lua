-- KEYS: locks. ARGV: the lease, and then each lock's token. Returns for each lock 1 if it is renewed, and 0 if it has lapsed.
local renewed = {}
for i, lock in ipairs(KEYS) do
  renewed[i] = redis.call('GET', lock) == ARGV[i + 1] and redis.call('PEXPIRE', lock, ARGV[1]) or 0
end
return renewed
