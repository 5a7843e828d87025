const PROGRAM = /(^|[/\\])checkpoint(\.cmd)?["']?$/i;

/** True for a line that is just `checkpoint run ...`, which records itself. */
export function isOwnRun(command: string | readonly string[]): boolean {
  const isLine = typeof command === "string";
  if (isLine && /[;&|\n]/.test(command.replace(/"[^"]*"|'[^']*'|\d?>&\d/g, ""))) return false;
  const words = isLine ? (command.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []) : command;
  const start = words.findIndex((word) => !/^(\w+=|npx$)/.test(word));
  const [program = "", ...rest] = words.slice(start);
  return (
    PROGRAM.test(program) && rest.find((word, at) => !word.startsWith("-") && rest[at - 1] !== "-C") === "run"
  );
}
