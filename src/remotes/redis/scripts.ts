// What runs on the server. Times are milliseconds by its clock, and a deadline of 0 is none.
import { BATCH_BYTES } from "../backend";
import { MAX_DOCUMENT_BYTES, MAX_OBJECT_BYTES } from "../remote";

const TIME = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local function digits(number) return string.format('%.0f', number) end
  local function later(one, other) return (one == 0 or other == 0) and 0 or math.max(one, other) end`;

/** A key of the wrong type is damage, and must not fail the script for the other keys. */
const TYPE = `
  local function is(kind, key) return redis.call('TYPE', key).ok == kind end`;

const ENTRY_DEADLINE = `${TYPE}
  local function deadlineOf(key) return is('hash', key) and tonumber(redis.call('HGET', key, 'expires')) end`;

/** KEYS: objects. ARGV: the least life that counts. Gives the places, from 0, of those that are missing. */
export const MISSING = `
  local missing = {}
  for place, key in ipairs(KEYS) do
    local left = redis.call('PTTL', key)
    if left ~= -1 and left < tonumber(ARGV[1]) then missing[#missing + 1] = place - 1 end
  end
  return missing`;

/** KEYS: objects. ARGV: their least life or 0, then their bytes. */
export const PUT_OBJECTS = `
  local life = tonumber(ARGV[1])
  for place, key in ipairs(KEYS) do
    local left = redis.call('PTTL', key)
    if life == 0 then
      redis.call('SET', key, ARGV[place + 1])
    elseif left == -1 or left >= life then
      redis.call('SET', key, ARGV[place + 1], 'KEEPTTL')
    else
      redis.call('SET', key, ARGV[place + 1], 'PX', ARGV[1])
    end
  end`;

/** KEYS: objects. Gives the bytes of each until a batch is full: nil for one that is missing or too large. */
export const GET_OBJECTS = `${TYPE}
  local found, total = {}, 0
  for place, key in ipairs(KEYS) do
    found[place] = is('string', key) and redis.call('STRLEN', key) <= ${MAX_OBJECT_BYTES} and redis.call('GET', key)
    total = total + #(found[place] or '')
    if total >= ${BATCH_BYTES} then break end
  end
  return found`;

/** One that is too long comes back empty, without being read. */
const REVISION = `${TYPE}
  local function revisionOf(key)
    if not is('hash', key) then return false end
    return redis.call('HSTRLEN', key, 'revision') > 16 and '' or redis.call('HGET', key, 'revision')
  end`;

/** KEYS: entries. Gives the revision of each, or nil. */
export const GET_REVISIONS = `${REVISION}
  local found = {}
  for place, key in ipairs(KEYS) do found[place] = revisionOf(key) end
  return found`;

/** KEYS: entries. Like GET_OBJECTS, with a revision and a document for each. */
export const GET_ENTRIES = `${REVISION}
  local found, total = {}, 0
  for place, key in ipairs(KEYS) do
    local revision = revisionOf(key)
    local size = revision and redis.call('HSTRLEN', key, 'document') or 0
    found[place] = size <= ${MAX_DOCUMENT_BYTES} and revision and { revision, redis.call('HGET', key, 'document') or '' }
    total = total + size
    if total >= ${BATCH_BYTES} then break end
  end
  return found`;

/** KEYS: entries. ARGV: a deadline. Gives the latest of that and theirs. */
export const LATEST_DEADLINE = `${TIME} ${ENTRY_DEADLINE}
  local latest = tonumber(ARGV[1])
  for _, key in ipairs(KEYS) do latest = later(latest, deadlineOf(key) or latest) end
  return latest`;

/** KEYS: objects. ARGV: a deadline, and the later one that an object short of it gets. Gives how many are missing. */
export const KEEP_OBJECTS = `${TIME}
  local needed, missing = tonumber(ARGV[1]), 0
  for _, key in ipairs(KEYS) do
    local left = redis.call('PTTL', key)
    if left == -2 then
      missing = missing + 1
    elseif left >= 0 and needed == 0 then
      redis.call('PERSIST', key)
    elseif left >= 0 and now + left < needed then
      redis.call('PEXPIREAT', key, ARGV[2])
    end
  end
  return missing`;

/**
 * KEYS: the list, then entries. ARGV: their deadline, the one that their objects were kept for, then an id, a revision
 * and a document for each. Gives 0, having written nothing, when another pusher has given one a later deadline still.
 */
export const PUT_ENTRIES = `${TIME} ${ENTRY_DEADLINE}
  local list, asked, covered = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
  local deadlines = {}
  for place = 2, #KEYS do
    deadlines[place] = later(asked, deadlineOf(KEYS[place]) or asked)
    if later(deadlines[place], covered) ~= covered then return 0 end
  end
  for place = 2, #KEYS do
    local key, at, deadline = KEYS[place], place * 3 - 3, digits(deadlines[place])
    if not is('hash', key) and not is('none', key) then redis.call('DEL', key) end
    redis.call('HSET', key, 'revision', ARGV[at + 1], 'document', ARGV[at + 2], 'expires', deadline)
    if deadline == '0' then redis.call('PERSIST', key) else redis.call('PEXPIREAT', key, deadline) end
    redis.call('ZADD', list, deadline == '0' and '+inf' or deadline, ARGV[at])
  end
  local expired = math.min(redis.call('ZCOUNT', list, '-inf', '(' .. digits(now)), 1000)
  if expired > 0 then redis.call('ZREMRANGEBYRANK', list, 0, expired - 1) end
  local last = redis.call('ZRANGE', list, -1, -1, 'WITHSCORES')[2]
  if last == 'inf' then
    redis.call('PERSIST', list)
  elseif last then
    redis.call('PEXPIREAT', list, digits(tonumber(last)))
  end
  return 1`;
