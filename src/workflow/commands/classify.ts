import { commandText } from "./command-text";
import { BUILD, GIT_WRITES, ONLY_TELLS, RISKY, TEST, WATCHES } from "./known-commands";
import { splitShellLine } from "./shell-line";
import { formOf, type Invocation, invocationsIn } from "./unwrap";

const MAX_PATTERN_LENGTH = 8000;

export interface CommandSettings {
  riskyCommands: readonly string[];
  checkCommands: readonly string[];
}

export interface ClassifiedCommand {
  /** For display: one line, without secrets. */
  text: string;
  /** The first program that does work, without its arguments. */
  program: string;
  isRisky: boolean;
  /** Some of it goes on after the shell has returned. */
  leavesRunning: boolean;
  /** In some of it git writes files, with lines that were written before. */
  ranGit: boolean;
  check: "test" | "build" | null;
  /** Why the exit code may not be the check's own. */
  unreliable: string | null;
}

const HIDDEN_BY = {
  "|": "its output is piped to another command",
  ";": "another command runs after it",
  "||": "another command runs if it fails",
  "&": "it runs in the background",
  "&&": "a command after it could be the one that fails",
};

/** A string is a shell line, and an array is a program with its arguments. What runs `elsewhere` is no check here. */
export function classifyCommand(
  command: string | readonly string[],
  settings: CommandSettings,
  { isCheck = false, elsewhere = [] }: { isCheck?: boolean; elsewhere?: readonly number[] | "all" } = {},
): ClassifiedCommand {
  const { invocations, read, isCut } = invocationsIn(command);
  const risky = readPatterns(settings.riskyCommands);
  const isRisky = invocations.some(
    (one) => !matches(one, risky.removed) && (matches(one, risky.added) || isKnown(one, RISKY)),
  );

  const checks = readPatterns(settings.checkCommands);
  const run = invocations.filter(({ isCaptured }) => !isCaptured);
  const isElsewhere = (one: Invocation): boolean =>
    elsewhere === "all" || elsewhere.includes(invocations.indexOf(one));
  const known = run.map((one) => (isElsewhere(one) ? null : kindOf(one, checks)));
  // Called a check, with no part that is known to be one: any part of it could be.
  const kinds = isCheck && !known.some(Boolean) ? run.map(() => "test" as const) : known;
  const check = (["test", "build"] as const).find((kind) => kinds.includes(kind)) ?? null;
  const unreliable =
    check && (isCut ? "the command is too long to read" : whyUnreliable(run, kinds, kinds.indexOf(check)));
  const programs = run.map(({ forms }) => /^[\w.+-]{1,40}(?!\S)/.exec(forms.at(-1) ?? "")?.[0]);
  const program = programs.find((name) => name !== undefined && name !== "cd") ?? "a command";
  const leavesRunning = run.findLastIndex(({ then }) => then === "&") > programs.lastIndexOf("wait");
  return {
    text: commandText(read),
    program: commandText(program),
    isRisky,
    leavesRunning,
    ranGit: run.some((one) => isKnown(one, GIT_WRITES)),
    check,
    unreliable,
  };
}

function kindOf(invocation: Invocation, { added, removed }: Patterns): ClassifiedCommand["check"] {
  if (matches(invocation, removed)) return null;
  if (added.length > 0) return matches(invocation, added) ? "test" : null;
  return isKnown(invocation, TEST) ? "test" : isKnown(invocation, BUILD) ? "build" : null;
}

function whyUnreliable(
  run: readonly Invocation[],
  kinds: readonly ClassifiedCommand["check"][],
  first: number,
): string | null {
  const before = run.slice(0, first).map(({ then }) => then);
  if (before.slice(before.lastIndexOf(";") + 1).includes("||"))
    return "it runs only if another command fails";
  for (const [offset, { forms, then, isNegated }] of run.slice(first).entries()) {
    if (isNegated) return "its exit code is reversed by !";
    if (forms.some((form) => WATCHES.test(form))) return "it runs in watch mode";
    const leadsToCheck = then === "&&" && kinds[first + offset + 1];
    if (then && !leadsToCheck) return HIDDEN_BY[then];
  }
  return null;
}

function isKnown({ forms }: Invocation, known: RegExp): boolean {
  return forms.some((form) => known.test(form) && !ONLY_TELLS.test(form));
}

interface Patterns {
  added: string[];
  removed: string[];
}

function readPatterns(typed: readonly string[]): Patterns {
  const patterns: Patterns = { added: [], removed: [] };
  for (const pattern of typed.map((text) => text.trim().slice(0, MAX_PATTERN_LENGTH))) {
    const words = splitShellLine(pattern.replace(/^!/, "")).at(-1)?.words;
    if (words) patterns[pattern.startsWith("!") ? "removed" : "added"].push(formOf(words).toLowerCase());
  }
  return patterns;
}

function matches({ forms }: Invocation, patterns: readonly string[]): boolean {
  return patterns.some((pattern) => forms.some((form) => startsWithPattern(form.toLowerCase(), pattern)));
}

/** The pattern must end where a word does. No regular expression, so that many stars cannot be slow. */
function startsWithPattern(form: string, pattern: string): boolean {
  const text = `${form} `;
  const [first = "", ...pieces] = `${pattern.replace(/ \*$/, "")} `.split("*");
  let position = first.length;
  return (
    text.startsWith(first) &&
    pieces.every((piece) => {
      const found = text.indexOf(piece, position);
      position = found + piece.length;
      return found !== -1;
    })
  );
}
