// Users' text in Markdown. Agents read the source too, so nothing is escaped that could not be markup.

/** For one line of text. */
export function markdownText(text: string): string {
  return text
    .replace(/[\\`*[\]<~|]|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|\$(?=\()/gu, "\\$&")
    .replace(/^(\d+)([.)] )/, "$1\\$2")
    .replace(/^[#>+=-]/, "\\$&");
}

/** For one line of text, shown as it is. */
export function markdownCode(text: string): string {
  const longestRun = longestBackticks(text);
  const fence = "`".repeat(longestRun + 1);
  return longestRun === 0 ? `${fence}${text}${fence}` : `${fence} ${text} ${fence}`;
}

/** For any number of lines, shown as they are. */
export function markdownBlock(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${language}\n${text}\n${fence}\n`;
}

function longestBackticks(text: string): number {
  return Math.max(0, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length));
}
