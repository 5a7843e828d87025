import { parse, type ParseEntry } from "shell-quote";

/** One program with its arguments. */
export interface SimpleCommand {
  words: string[];
  /** What joins it to the next one. Null for the last. */
  then: "&&" | "||" | "|" | ";" | "&" | null;
  /** Inside `$( )`: it runs, and its exit code goes nowhere. */
  isCaptured: boolean;
  /** The files that its output goes to. */
  writesTo?: string[];
  /** Names the brackets that it is in, such as `/1/3`. A `cd` counts only until its own are closed. */
  scope?: string;
}

const JOINS: Record<string, SimpleCommand["then"]> = {
  "&&": "&&",
  "||": "||",
  "|": "|",
  "|&": "|",
  "&": "&",
};

/** A here-document is data, however much it looks like commands. */
export function withoutHereDocuments(script: string): string {
  const lines = script.split(/\r\n?|\n/);
  const lastLineOf = new Map(lines.map((line, number) => [line.trim(), number]));
  let end: string | undefined;
  const kept = lines.filter((line, number) => {
    if (end !== undefined) {
      if (line.trim() === end) end = undefined;
      return false;
    }
    const word = /(?<!<)<<-? ?['"\\]?(\w+)/.exec(line)?.[1];
    if (word && (lastLineOf.get(word) ?? -1) > number) end = word;
    return true;
  });
  return kept.join("\n");
}

const QUOTED_OR_SPECIAL =
  /'[^']*'|"(?:\\[^]|[^"\\])*"|(?<=[\w.:])\\(?=[\w.])|[\\`]\n|\\[^]|`[^`\n]*`|(?<=^|\s)#.*|(?<=\s)\d(?=[<>])|[#\n]/g;

/** Rewrites what the parser misreads: line ends, comments, Windows paths, backticks and `2>`. */
function prepare(script: string): string {
  return script.replace(QUOTED_OR_SPECIAL, (found: string, offset: number) => {
    if (found === "\n") return " ; ";
    if (found === "\\") return "/";
    if (/^([\\`]\n|\d)$/.test(found)) return " ";
    if (found.startsWith("`")) return `$(${found.slice(1, -1)})`;
    if (!found.startsWith("#")) return found;
    return /\S/.test(script.charAt(offset - 1)) ? "'#'" : "";
  });
}

function tokensOf(script: string): ParseEntry[] {
  // The parser throws at a `${` that is empty or never closed, and only there.
  return parse(prepare(script).replaceAll("${", "$_{"), (name) => `$${name}`);
}

export function splitShellLine(script: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  /** For each open bracket: the words that a substitution interrupted, or null for a subshell. */
  const open: (string[] | null)[] = [];
  let words: string[] = [];
  let writesTo: string[] = [];
  let scope = "";
  /** The operator whose target comes next. */
  let redirect: string | undefined;
  const finish = (): void => {
    const extras = { ...(writesTo.length > 0 && { writesTo }), ...(scope !== "" && { scope }) };
    const last = commands.at(-1);
    if (words.length > 0) commands.push({ words, then: null, isCaptured: open.some(Boolean), ...extras });
    // As after a bracket.
    else if (last && writesTo.length > 0) last.writesTo = [...(last.writesTo ?? []), ...writesTo];
    [words, writesTo] = [[], []];
  };
  for (const [at, token] of tokensOf(script).entries()) {
    if (typeof token === "string" || "pattern" in token) {
      const word = typeof token === "string" ? token : token.pattern;
      if (redirect === undefined) words.push(word);
      else if (redirect.endsWith(">")) writesTo.push(word);
      redirect = undefined;
    } else if ("comment" in token) {
      break;
    } else if (token.op.endsWith("(")) {
      open.push(words.length > 0 || token.op !== "(" ? words : null);
      words = [];
      scope += `/${at}`;
      redirect = undefined;
    } else if (token.op === ")") {
      finish();
      scope = scope.slice(0, Math.max(0, scope.lastIndexOf("/")));
      words = open.pop() ?? [];
    } else if (/[<>]/.test(token.op)) {
      redirect = token.op;
    } else {
      finish();
      const last = commands.at(-1);
      if (last) last.then ??= JOINS[token.op] ?? ";";
    }
  }
  finish();
  while (open.length > 0) {
    words = open.pop() ?? [];
    finish();
  }
  const last = commands.at(-1);
  if (last?.then === ";") last.then = null;
  return commands;
}
