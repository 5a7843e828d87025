import { Option } from "commander";
import type { InputOf } from "../../model/operations";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { DRY_RUN, writeFolder, type FolderWrite, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import { readSettling, retryOf, settlingOptions, type Settling, type SettlingOptions } from "../settling";

export type Reverted = InputOf<"revert">["what"];

interface RevertOptions extends WriteOptions, SettlingOptions {
  turn?: string;
  session?: string;
}

export const revert: CommandDefinition<string[], RevertOptions> = {
  name: "revert",
  operands: "[REF] [PATH...]",
  usage: "[options] (REF | --turn REF | --session ID) [-- PATH...]",
  summary: "take back one checkpoint, turn or agent session, and keep later work",
  details:
    "On a conflict nothing is written, and the commands that settle it are printed.\n\nExample:\n  checkpoint revert --turn latest",
  options: [
    new Option("--turn <REF>", "the agent's changes in the turn that this checkpoint is part of"),
    new Option("--session <ID>", "all the changes of this agent session").conflicts("turn"),
    ...settlingOptions("its version from before the change"),
    DRY_RUN,
  ],
  async run(invocation, operands, options) {
    const what = chooseReverted(invocation.beforeDashes(operands)[0], options);
    const paths = await invocation.paths(operands.slice(what.kind === "checkpoint" ? 1 : 0));
    const settling = await readSettling(invocation, options);
    return writeFolder(invocation, options, revertWrite(invocation, what, { ...settling, paths }));
  },
};

function chooseReverted(ref: string | undefined, { turn, session }: RevertOptions): Reverted {
  if (ref !== undefined && (turn ?? session) !== undefined) {
    throw usageError(
      `"${ref}" is one too many: --${turn === undefined ? "session" : "turn"} already says what to revert.`,
      "Leave one of them out. Paths go after --.",
    );
  }
  if (session !== undefined) return { kind: "session", session };
  if (turn !== undefined) return { kind: "turn", ref: turn };
  if (ref !== undefined) return { kind: "checkpoint", ref };
  throw usageError(
    "Nothing was named to revert.",
    "Name a checkpoint, or use --turn REF or --session ID; `checkpoint list` shows them.",
  );
}

export function revertWrite(
  invocation: Invocation,
  named: Reverted,
  chosen: Settling & { paths: string[] },
): FolderWrite {
  const subject = (source: string): string => {
    if (named.kind === "session") return `the session ${named.session}`;
    return named.kind === "turn" ? `the turn of ${source}` : source;
  };
  // Once a plan has been shown, its checkpoint is the one meant, even if `latest` moves while the question waits.
  let what = named;
  return {
    wording: {
      action: (source) => `revert ${subject(source)}`,
      done: (source) => `Reverted ${subject(source)}`,
      reverse: { Undo: "checkpoint undo" },
      retry: retryOf(invocation, chosen, ({ source }) =>
        named.kind === "session"
          ? ["revert", "--session", named.session]
          : ["revert", ...(named.kind === "turn" ? ["--turn"] : []), source.shortId],
      ),
    },
    async call(stage) {
      const outcome = await invocation.call("revert", { what, ...chosen, ...stage });
      if (what.kind !== "session") what = { kind: what.kind, ref: outcome.source.id };
      return outcome;
    },
  };
}
