/** Quotes a word of a command that is meant to be pasted into a POSIX shell, or PowerShell on Windows. */
export function shellWord(word: string): string {
  if (/^[\w./-]+$/.test(word)) return word;
  return process.platform === "win32"
    ? `'${word.replace(/['‘-‛]/g, "$&$&")}'`
    : `'${word.replaceAll("'", "'\\''")}'`;
}
