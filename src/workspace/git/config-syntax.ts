// Parses git's config files, for a save that has to do without git.
import { MalformedFile } from "../rules/rule-files";

/** The key is `section.name` or `section.subsection.name`. A name with no `=` has no value. */
export type ConfigEntry = [key: string, value: string | undefined];

const BLANK = /\s+|[#;][^\n]*/y;
const SECTION = /\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/y;
const SETTING = /([a-z][a-z0-9-]*)[ \t]*(?:=((?:[^"\\\n#;]|\\[^]|"(?:[^"\\\n]|\\[^])*")*))?(?=[\n#;]|$)/iy;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", b: "\b", "\n": "" };

/** Every setting of one git config file, in order. */
export function parseGitConfig(bytes: Buffer): ConfigEntry[] {
  const text = bytes.toString().replaceAll("\r\n", "\n");
  const entries: ConfigEntry[] = [];
  let section = "";
  let position = 0;
  const take = (token: RegExp): RegExpExecArray | null => {
    token.lastIndex = position;
    const match = token.exec(text);
    if (match) position = token.lastIndex;
    return match;
  };
  while (position < text.length) {
    if (take(BLANK)) continue;
    const header = take(SECTION);
    if (header) {
      section = `${header[1]?.toLowerCase()}${header[2] === undefined ? "" : `.${header[2]}`}`;
      continue;
    }
    const setting = take(SETTING);
    if (!setting) {
      throw new MalformedFile(`line ${text.slice(0, position).split("\n").length} is not valid git config`);
    }
    entries.push([`${section}.${setting[1]?.toLowerCase()}`, setting[2] && unquote(setting[2])]);
  }
  return entries;
}

function unquote(value: string): string {
  return value
    .replace(/^(?:\s|\\\n)+/, "")
    .trimEnd()
    .replace(/"|\\([^])/g, (_, escaped?: string) => (escaped ? (ESCAPES[escaped] ?? escaped) : ""));
}
