-- Repairs ARGV.members of the pending set: junk is set aside, a score that Java cannot parse is rounded
-- up or capped, and in Drop mode an entry is put in our layout. A rebuild then sees to the order list.
-- O(log n) a member. Safe to repeat.

local keep = keeps_order()
check_allowed(KEY.pending, 'ZREM')
local junk, rescored, rewritten = 0, 0, 0
for i = ARG.members, #ARGV do
  local member = ARGV[i]
  local score = redis.call('ZSCORE', KEYS.pending, member)
  if score and not header_size(member) then
    redis.call('ZADD', KEYS.junk, score, member)
    redis.call('ZREM', KEYS.pending, member)
    junk = junk + 1
  elseif score then
    local sound = math.min(math.ceil(tonumber(score)), 2 ^ 53)
    if tonumber(score) < 0 then
      -- Java overflowed on a huge delay, so this was meant for the far future.
      sound = 2 ^ 53
    end
    if sound ~= tonumber(score) then
      score = whole(sound)
      note_changes({ member })
      redis.call('ZADD', KEYS.pending, score, member)
      rescored = rescored + 1
    end
    if not keep and rewrite(member, score) then
      rewritten = rewritten + 1
    end
  end
end
-- A Java transfer task that has stalled runs again only when a deadline is published.
local first = earliest()
if first then
  announce(ARGV.channel, math.floor(first))
end
return Repaired { junk = junk, rescored = rescored, rewritten = rewritten }
