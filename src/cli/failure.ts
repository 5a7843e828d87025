// The one place where anything thrown becomes a message, a hint and an exit code.
import type { CommanderError } from "commander";
import { CheckpointError, toCheckpointError, type ErrorCode } from "../model/errors";
import type { Advice } from "../model/remedy";
import { hidePasswords } from "../model/wording/sharing";
import { EXIT, type Report } from "./report";
import { advised, styled } from "./text/line";

const EXIT_CODES: Partial<Record<ErrorCode, number>> = {
  INVALID_INPUT: EXIT.usage,
  CONFIRMATION_REQUIRED: EXIT.decision,
  CONFLICT: EXIT.decision,
  GATE_PENDING: EXIT.decision,
  PLAN_CHANGED: EXIT.decision,
};

export function failureReport(thrown: unknown): Report {
  const { code, message, hint, advice, data } = toCheckpointError(thrown);
  return {
    // An unexpected error's data is a stack trace.
    json: { error: { code, message, hint, data: code === "INTERNAL" ? undefined : data } },
    text: [
      [styled("red", "Error: "), message],
      [styled("dim", "Hint:  "), advised(advice)],
    ],
    exitCode: EXIT_CODES[code] ?? EXIT.failed,
  };
}

export function usageError(message: string, advice: Advice): CheckpointError {
  return new CheckpointError("INVALID_INPUT", message, advice);
}

export function unknownSubcommand(
  word: string,
  invoked: string,
  { subcommands = [], otherwise }: { subcommands?: readonly { name: string }[]; otherwise?: string },
): CheckpointError {
  const names = `Its commands are: ${subcommands.map(({ name }) => name).join(", ")}.`;
  return usageError(
    `\`${invoked}\` has no command "${hidePasswords(word)}".`,
    otherwise ? `${names} ${otherwise}` : names,
  );
}

/** `invoked` is what to type before `--help`, such as `checkpoint save`. */
export function explainParserError({ code, message }: CommanderError, invoked: string): CheckpointError {
  const help = `Run \`${invoked} --help\` to see how it is used.`;
  if (code === "commander.help") return usageError("Name one of the commands.", help);
  const [, problem = message, suggestion] =
    /^error: (.*?)\.?(?:\n\((Did you mean [^\n]*)\))?$/s.exec(message) ?? [];
  // Commander quotes the word that it could not place, which may be a remote's URL.
  const sentence = hidePasswords(`${problem.charAt(0).toUpperCase()}${problem.slice(1)}.`);
  const quotes = code === "commander.excessArguments" && !/Expected 0/.test(message);
  return usageError(
    sentence,
    suggestion ?? (quotes ? `Put quotes around a text that has spaces. ${help}` : help),
  );
}
