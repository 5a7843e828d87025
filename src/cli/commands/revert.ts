import { Option } from "commander";
import { CheckpointError, hasCode } from "../../model/errors";
import type { InputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import { asPaths } from "../../model/wording/remedy-commands";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { DRY_RUN, writeFolder, type FolderWrite, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import { readSettling, retryOf, settlingOptions, type Settling, type SettlingOptions } from "../settling";
import { isTurnsWork } from "../text/session";

type Reverted = InputOf<"revert">["what"];

interface RevertOptions extends WriteOptions, SettlingOptions {
  turn?: string;
  session?: string;
  ignored?: boolean;
}

export const revert: CommandDefinition<string[], RevertOptions> = {
  name: "revert",
  operands: "[REF] [PATH...]",
  usage: "[options] (REF | --turn REF | --session ID) [-- PATH...]",
  summary: "take back one checkpoint, turn or agent session, and keep later work",
  json: "outcome",
  details:
    "On a conflict nothing is written, and the commands that settle it are printed.\n\nExample:\n  checkpoint revert --turn latest",
  options: [
    new Option("--turn <REF>", "the agent's changes in the turn that this checkpoint is part of"),
    new Option("--session <ID>", "all the changes of this agent session").conflicts("turn"),
    new Option("--ignored", "also take back the ignored files that commands changed"),
    ...settlingOptions("its version from before the change"),
    DRY_RUN,
  ],
  async run(invocation, operands, options) {
    const what = chooseReverted(invocation.beforeDashes(operands)[0], options);
    const paths = await invocation.paths(operands.slice(what.kind === "checkpoint" ? 1 : 0));
    const settling = await readSettling(invocation, options);
    return writeFolder(
      invocation,
      options,
      revertWrite(invocation, what, { ...settling, paths, ignored: options.ignored }),
    );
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
    advise`Name a checkpoint, or use --turn REF or --session ID; ${{ kind: "listCheckpoints" }} shows them.`,
  );
}

export function revertWrite(
  invocation: Invocation,
  named: Reverted,
  chosen: Settling & { paths: string[]; ignored?: boolean },
): FolderWrite {
  const subject = (source: string): string => {
    if (named.kind === "session") return `the session ${named.session}`;
    return named.kind === "turn" ? `the turn of ${source}` : source;
  };
  /** A turn's last checkpoint bears its prompt, and may hold few or none of its changes. */
  const wholeTurn = async (ref: string): Promise<string | undefined> => {
    if (named.kind !== "checkpoint" || chosen.paths.length > 0) return undefined;
    const checkpoint = await invocation.call("show", { ref });
    if (!isTurnsWork(checkpoint)) return undefined;
    return `It is one part of an agent's turn. To take back all of that: ${invocation.spell("revert", "--turn", checkpoint.shortId)}`;
  };
  const command = ({ source }: Outcome): string[] => [
    "revert",
    ...(named.kind === "session"
      ? ["--session", named.session]
      : [...(named.kind === "turn" ? ["--turn"] : []), source.shortId]),
    ...(chosen.ignored ? ["--ignored"] : []),
  ];
  const scope = chosen.paths.length > 0 ? ["--", ...asPaths(chosen.paths)] : [];
  return {
    wording: {
      kind: "revert",
      subject,
      retry: retryOf(invocation, chosen, command),
      again: (plan, ...flags) => invocation.spell(...command(plan), ...flags, ...scope),
    },
    alternative: ({ source }) => wholeTurn(source.id),
    async call(stage, shown) {
      const what = named.kind === "session" ? named : { kind: named.kind, ref: shown ?? named.ref };
      try {
        return await invocation.call("revert", { what, ...chosen, ...stage });
      } catch (error) {
        if (!hasCode(error, "NOTHING_TO_DO") || what.kind === "session") throw error;
        throw new CheckpointError(error.code, error.message, (await wholeTurn(what.ref)) ?? error.advice);
      }
    },
  };
}
