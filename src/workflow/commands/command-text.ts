import { quote } from "shell-quote";

const MAX_TEXT = 200;
const HIDDEN = "***";

/** One shell word. A quote that is never closed hides all that follows. */
const VALUE = String.raw`(?:(?:\\"[^"]*"|"(?:\\.|[^"\\])*"|'[^']*'|\$\([^)]*\)|\\.|[^\s"';&|)])+|["'][^]*)`;
const SECRET_NAME = String.raw`[\w.:-]{0,60}(?:passw(?:or)?d|passphrase|token|secret|(?:api|access|private)[_-]?key|credentials?|[_-](?:pass|pwd|auth))(?:[_-]?key)?`;
/** How the keys of common services, and JSON web tokens, begin. These are recognised wherever they stand. */
const TOKEN_PREFIX =
  "gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|sk-|[sr]k_(?:live|test)_|xox[abprs]-|AKIA|ASIA|AIza|eyJ";
const COMMAND_START = String.raw`(?:^|[;&|({!\n]|\b(?:env|export|sudo|time|set|then|do)(?:\s+-\S+){0,5}\s|\s-[a-z]{0,3}c\s+["'])`;

const LEADING_ASSIGNMENTS = new RegExp(
  String.raw`(${COMMAND_START}[ \t]{0,99})((?:\w+=${VALUE}?[ \t]*)+)`,
  "g",
);
const ASSIGNMENT = new RegExp(String.raw`(\w+=)${VALUE}`, "g");

/** In each, the first group is kept and the rest is hidden. */
const SECRETS = [
  new RegExp(String.raw`(?<!-[a-z]{0,3}c\s)((["'])${SECRET_NAME}=)(?:(?!\2)[^])*`, "gi"),
  /(?<=\s)(?<!-[a-z]{0,3}c\s)((["'])[A-Z_][A-Z\d_]*=)(?:(?!\2)[^])*/g,
  new RegExp(String.raw`(?<![\w.:-])(${SECRET_NAME}=)${VALUE}`, "gi"),
  new RegExp(String.raw`(?<=\s)(-${SECRET_NAME}\s+)(?!--)${VALUE}`, "gi"),
  new RegExp(String.raw`(\$env:\w+\s*=\s*)${VALUE}`, "gi"),
  new RegExp(String.raw`(\b(?:mysql\w*|mariadb)\b[^;&|]{0,200}?\s-p)${VALUE}`, "g"),
  new RegExp(String.raw`(\bcurl\b[^;&|]{0,200}?\s(?:-u|--user)\s)${VALUE}`, "g"),
  /(:\/\/[^\s:/@]*:)(?!\d+\/)\S+(?=@)/g,
  /(https?:\/\/)[^\s:/@]+(?=@)/g,
  /(\b(?:authorization|x-api-key): ?(?:(?:bearer|basic|token) )?)[^\s"']+/gi,
  new RegExp(String.raw`(\b(?:sshpass|(?:docker|podman) login)\b[^;&|]{0,200}?\s-p\s*)${VALUE}`, "g"),
  new RegExp(String.raw`(\bredis-cli\b[^;&|]{0,200}?\s(?:-a|--pass)\s+)${VALUE}`, "g"),
  // A name, then its value as the next word: `config set api_key VALUE`.
  new RegExp(String.raw`(\sset\s+${SECRET_NAME}\s+)(?!--)${VALUE}`, "gi"),
  new RegExp(String.raw`(?<![\w-])(${TOKEN_PREFIX})(?=[\w.+/-]{0,200}\d)[\w.+/=-]{16,}`, "g"),
];

export function quoteWords(words: readonly string[]): string {
  return words.map((word) => (/^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : quote([word]))).join(" ");
}

/** A command as it may be stored and shown: one short line, with no secrets. */
export function commandText(command: string): string {
  const assigned = command
    .replaceAll("\\\n", " ")
    .replace(
      LEADING_ASSIGNMENTS,
      (_, start: string, list: string) => start + list.replace(ASSIGNMENT, `$1${HIDDEN}`),
    );
  const line = SECRETS.reduce((text, secret) => text.replace(secret, `$1${HIDDEN}`), assigned)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > MAX_TEXT ? `${line.slice(0, MAX_TEXT - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}
