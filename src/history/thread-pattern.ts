/** Matches whole thread names. `*` stands for any text. */
export function threadPattern(glob = "*"): RegExp {
  const parts = glob.split(/\*+/).map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`, "s");
}

/** With no pattern, every thread passes. */
export function threadFilter(globs: readonly string[]): (thread: string) => boolean {
  const patterns = globs.map((glob) => threadPattern(glob));
  return (thread) => patterns.length === 0 || patterns.some((pattern) => pattern.test(thread));
}
