// Reads the text after the `@` of a REF as a moment in the past, in local time.
import type * as Chrono from "chrono-node/en";
import { CheckpointError } from "../../model/errors";
import { formatMoment } from "../../model/wording";

const EXAMPLES = "Write a time such as @2 hours ago, @yesterday, @tuesday 15:00 or @2026-12-22.";
const MAX_LENGTH = 100;
/** The library guesses an hour for these words, and a guess must not choose what is restored. */
const VAGUE = /\b(morning|afternoon|evening|(to)?night|weekend|weekday)\b/i;
/** The part of a span of time that is counted in months, as in "1 year 2 months" of "1 year 2 months 3 days ago". */
const UP_TO_MONTHS = /^.*(?<![a-z])(y|yr|year|qtr|quarter|mo|mon|month)s?\b/i;

export function readTime(text: string, now = new Date()): Date {
  const refuse = (why: string, advice = EXAMPLES): CheckpointError =>
    new CheckpointError("UNKNOWN_REF", `"@${text}" ${why}.`, advice);
  const typed = text.trim();
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- It takes a while to load, and a REF is resolved without waiting.
  const { casual } = require("chrono-node/en") as typeof Chrono;
  const [found] = typed.length > MAX_LENGTH ? [] : casual.parse(typed, now);
  if (!found) throw refuse("is neither a label nor a time");
  if (found.text.trim() !== typed) throw refuse(`is not a time: only "${found.text.trim()}" is`);
  if (found.end) throw refuse("is a range, and not one time");

  const { start } = found;
  const tags = found.tags();
  if (tags.has("parser/SlashDateFormatParser"))
    throw refuse(
      "has its day and month in an order that differs between countries",
      "Write it as @YYYY-MM-DD.",
    );
  const hasHour = start.isCertain("hour");
  const hasDay = start.isCertain("day") || start.isCertain("weekday");
  const isRelative = tags.has("result/relativeDate");
  if (!hasHour && (VAGUE.test(typed) || !(hasDay || isRelative)))
    throw refuse("does not say which day or hour");

  const time = start.date();
  const months = isRelative ? UP_TO_MONTHS.exec(typed)?.[0] : undefined;
  // The library takes 31 February for 3 March. Those days are taken off again.
  const day = months ? casual.parseDate(`${months} ago`, now)?.getDate() : undefined;
  if (day !== undefined && day <= 3 && now.getDate() > 28) time.setDate(time.getDate() - day);
  const isWholeDay = !hasHour && !isRelative;
  if (isWholeDay) time.setHours(0, 0, 0, 0);
  if (time > now && !/\b(this|next)\b/i.test(typed)) moveToLastOccurrence(time, start);
  if (time > now) throw refuse(`is in the future (${formatMoment(time)})`);
  if (isWholeDay) time.setHours(23, 59, 59, 999);
  // Lists give a checkpoint's time to the second, and that must name it.
  else if (start.isCertain("second") && !start.isCertain("millisecond")) time.setMilliseconds(999);
  return time > now ? now : time;
}

/** The library gives the nearest Friday, 15:00 or December 30, which may be still to come. */
function moveToLastOccurrence(time: Date, parts: Chrono.ParsedResult["start"]): void {
  if (parts.isCertain("year")) return;
  if (parts.isCertain("month")) time.setFullYear(time.getFullYear() - 1);
  else time.setDate(time.getDate() - (parts.isCertain("weekday") ? 7 : 1));
}
