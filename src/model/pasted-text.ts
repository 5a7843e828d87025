const WRAPPED = /<pasted_content id="([^"\n]*)">\n?([^]*?)\n?<\/pasted_content id="\1">/g;

/** Claude Code puts tags around a long paste, both in its hooks' payloads and in its log. The user typed none. */
export function withoutPasteTags(prompt: string): string {
  const bare = prompt.replace(WRAPPED, "$2");
  return bare === prompt ? prompt : bare.replace(/^\n+|\n+$/g, "");
}
