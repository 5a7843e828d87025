// Commands that are printed to be pasted.

/** A path is relative to the folder, and so needs the command to say which folder that is. */
export type Word = string | { path: string };

/** Spells a `checkpoint` command as it must be typed from where the user is. */
export type Spell = (...words: Word[]) => string;

export function asPaths(paths: readonly string[]): Word[] {
  return paths.map((path) => ({ path }));
}

export function spellCommand(words: readonly Word[]): string {
  return ["checkpoint", ...words.map(textOf)].map(shellWord).join(" ");
}

/** Quotes a word for a POSIX shell, or PowerShell on Windows. */
export function shellWord(word: string): string {
  if (/^[\w./-][\w./~-]*$/.test(word)) return word;
  return process.platform === "win32"
    ? `'${word.replace(/['‘-‛]/g, "$&$&")}'`
    : `'${word.replaceAll("'", "'\\''")}'`;
}

function textOf(word: Word): string {
  if (typeof word === "string") return word;
  return word.path.startsWith("-") ? `./${word.path}` : word.path || ".";
}
