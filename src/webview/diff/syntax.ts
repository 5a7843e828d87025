import hljs from "highlight.js/lib/core";
import { languageOf } from "./languages";
import { MAX_LINE_LENGTH, withoutEnding, type Token } from "./line-parts";

const MAX_COLOURED_LENGTH = 500_000;

const MARKUP = /<span class="([^"]*)">|<\/span>|[^<]+/g;
const ENTITIES: Record<string, string> = {
  "&amp;": "&",
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&#x27;": "'",
};

/**
 * The tokens of each line, or undefined for a file that stays plain. The file is read as a whole, so
 * that a line inside a comment or a string is known for what it is.
 */
export function colourLines(path: string, lines: string[]): Token[][] | undefined {
  const language = languageOf(path);
  const length = lines.reduce((sum, line) => sum + line.length, 0);
  if (!language || length > MAX_COLOURED_LENGTH) return undefined;
  if (lines.some((line) => line.length > MAX_LINE_LENGTH)) return undefined;

  const texts = lines.map(withoutEnding);
  const coloured = readTokens(hljs.highlight(texts.join("\n"), { language, ignoreIllegals: true }).value);
  // A grammar that dropped or repeated text must not change what the reader sees.
  return texts.map((text, index) => {
    const tokens = coloured[index] ?? [];
    return tokens.map((token) => token.text).join("") === text ? tokens : [{ text, scope: "" }];
  });
}

/** Markup is highlight.js's only public output. It is read back into data here, and never reaches the DOM. */
function readTokens(markup: string): Token[][] {
  let line: Token[] = [];
  const lines = [line];
  const scopes: string[] = [];
  for (const [found, classes] of markup.matchAll(MARKUP)) {
    if (classes !== undefined) {
      scopes.push(classes);
    } else if (found === "</span>") {
      scopes.pop();
    } else {
      const text = found.replace(/&[^;]+;/g, (entity) => ENTITIES[entity] ?? entity);
      text.split("\n").forEach((part, index) => {
        if (index > 0) lines.push((line = []));
        if (part !== "") line.push({ text: part, scope: scopes.at(-1) ?? "" });
      });
    }
  }
  return lines;
}
