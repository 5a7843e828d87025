const SHORT_ESCAPES: Record<string, string> = {
  '"': '\\"',
  "\\": "\\\\",
  "\t": "\\t",
  "\n": "\\n",
  "\r": "\\r",
};

/** A path as git writes it in a patch: bare when it is plain ASCII, else its UTF-8 bytes as a C string. */
export function quotePath(path: string): string {
  const escaped = Buffer.from(path)
    .toString("latin1")
    .replace(
      /["\\]|[^ -~]/g,
      (byte) => SHORT_ESCAPES[byte] ?? `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`,
    );
  // Git leaves spaces bare, and then has to guess where a name ends. It reads quotes just as well.
  return escaped === path && !path.includes(" ") ? path : `"${escaped}"`;
}
