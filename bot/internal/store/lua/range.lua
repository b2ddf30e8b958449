-- KEYS: a list's order and its values. ARGV: the arguments of ZRANGE.
return entries(KEYS[1], KEYS[2], unpack(ARGV))
