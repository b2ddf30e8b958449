-- KEYS: records, and then each list's order and values. ARGV: how many records.
-- Returns each record's value or nothing, and then for each list its keys and values in turn.
local records, found = tonumber(ARGV[1]), {}
for i = 1, records do found[i] = redis.call('GET', KEYS[i]) end
for i = records + 1, #KEYS, 2 do found[#found + 1] = entries(KEYS[i], KEYS[i + 1], '-', '+', 'BYLEX') end
return found
