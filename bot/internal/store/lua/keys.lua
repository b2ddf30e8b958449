-- The layout in Redis, put before every script. NUL can be in no name, so it
-- keeps a queue's name and a job's id apart.
local function record(key) return 'humangate:record:' .. key end -- string
local function order(list) return 'humangate:order:' .. list end -- sorted set of the entries' keys
local function values(list) return 'humangate:list:' .. list end -- hash of their values
local function waiting(queue) return 'humangate:queue:' .. queue end -- sorted set of ids, by when due
local function claimed(queue) return 'humangate:claimed:' .. queue end -- hash of id to when it was due

-- A lock is a string, its holder's token, that expires. Its queue is empty unless it is a job's.
local function lock(queue, name) return 'humangate:lock:' .. queue .. '\0' .. name end

local function schedule(queue, id, due) redis.call('ZADD', waiting(queue), 'LT', due, id) end

local function requeue(queue, id)
  local due = redis.call('HGET', claimed(queue), id)
  if due then
    schedule(queue, id, due)
    redis.call('HDEL', claimed(queue), id)
  end
end

-- Requeues the jobs whose locks have lapsed. Returns the other claimed ids, each with its holder.
local function reap(queue)
  local holders = {}
  for _, id in ipairs(redis.call('HKEYS', claimed(queue))) do
    holders[id] = redis.call('GET', lock(queue, id)) or nil
    if not holders[id] then requeue(queue, id) end
  end
  return holders
end

