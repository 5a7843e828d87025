// Machines share no clock. So a file that replaces another is named one generation higher than any that its writer saw.

/** Every name that is matched with this sorts by generation. */
export const GENERATION = "\\d{10}";

const DIGITS = 10;

/** `newest` starts with a generation. At the last one they tie, and names stay readable. */
export function generationAfter(newest: string | undefined): string {
  const next = Number(newest?.slice(0, DIGITS) ?? 0) + 1;
  return String(Math.min(next, 10 ** DIGITS - 1)).padStart(DIGITS, "0");
}
