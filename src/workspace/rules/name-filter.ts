/**
 * One expression that every name matched by any of the patterns satisfies. Most names fail it, which is
 * far cheaper than trying each pattern in turn.
 */
export function nameFilterOf(patterns: readonly string[]): RegExp {
  return new RegExp(patterns.map(requiredText).join("|"), "i");
}

/** The longest literal text in a pattern's last segment, anchored where it starts or ends the name. */
function requiredText(pattern: string): string {
  const glob = pattern.replace(/^!|\/$/g, "").replace(/^\\(?=[#!])/, "");
  const start = glob.lastIndexOf("/") + 1;
  // Only the plainest classes and escapes are parsed. Of the others, one may hold that slash, and nothing after one counts as literal.
  if (/[[\\]/.test(glob.slice(0, start))) return "";
  const runs = glob
    .slice(start)
    .replace(/^[^[\\]*(\[\w[\w-]*\][^[\\]*)+/, (plain) => plain.replace(/\[.*?\]/g, "?"))
    .replace(/[[\\][^]*/, "*")
    .split(/[*?]/);
  const longest = runs.reduce((best, run) => (run.length > best.length ? run : best));
  const position = runs.indexOf(longest);
  const literal = longest.replace(/\W/g, "\\$&");
  return `${position === 0 ? "^" : ""}${literal}${position === runs.length - 1 ? "$" : ""}`;
}
