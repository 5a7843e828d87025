import { Option } from "commander";
import { hintAtBranches } from "../branch-hint";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import { oneOf } from "../input/option-values";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { readSettling, retryOf, settlingOptions, type SettlingOptions } from "../settling";
import type { WriteWording } from "../text/outcome";
import type { Outcome } from "../../model/results";
import { advise } from "../../model/remedy";
import { asPaths } from "../../model/wording/remedy-commands";

const PARTS = ["files", "context"] as const;

interface RestoreOptions extends WriteOptions, SettlingOptions {
  only?: (typeof PARTS)[number];
  continue?: boolean;
  reapply?: boolean;
  ignored?: boolean;
  git?: boolean;
  switch?: boolean;
}

const wording: WriteWording = { kind: "restore", subject: (source) => source };

export const restore: CommandDefinition<string[], RestoreOptions> = {
  name: "restore",
  operands: "[REF] [PATH...]",
  usage: "[options] REF [-- PATH...]\n       checkpoint restore --continue",
  summary: "bring back a checkpoint's files and session state",
  json: "outcome",
  details:
    "A safety checkpoint is saved first, so `checkpoint undo` can reverse it.\nOn a terminal it shows the plan and asks; elsewhere it needs --yes.",
  options: [
    new Option("--only <PART>", "files or context, leaving the other as it is").argParser(oneOf(PARTS)),
    new Option("--ignored", "bring back ignored files too, such as .env").conflicts(["continue", "reapply"]),
    new Option("--git", "put back HEAD, branches, tags, the index and stashes too").conflicts([
      "continue",
      "reapply",
    ]),
    new Option("--switch", "go to the git branch that it was taken on, and move no branch").conflicts([
      "continue",
      "reapply",
      "git",
    ]),
    new Option("--continue", "finish a restore that was interrupted").conflicts(["only", "reapply"]),
    new Option("--reapply", "after a pull or rebase: bring back only its uncommitted work, three-way"),
    ...settlingOptions("the checkpoint's version"),
    DRY_RUN,
  ],
  async run(invocation, operands, options) {
    if (!options.reapply && (options.markers ?? options.keep ?? options.take)) {
      throw usageError(
        "--markers, --keep and --take settle conflicts, and a plain restore has none.",
        "Add --reapply, or leave them out.",
      );
    }
    if (options.continue) {
      if (operands.length > 0) {
        throw usageError(
          "--continue takes no checkpoint and no paths.",
          "Leave them out to finish the interrupted restore, or leave --continue out to start another.",
        );
      }
      return writeFolder(invocation, options, {
        wording,
        call: (stage) => invocation.call("continueRestore", stage),
      });
    }

    const [ref] = invocation.beforeDashes(operands);
    if (ref === undefined) {
      throw usageError(
        "No checkpoint was named.",
        advise`Name one, as in ${{ kind: "restore", ref: "latest" }}; ${{ kind: "listCheckpoints" }} shows them.`,
      );
    }
    const { only, ignored, git, switch: switchBranch } = options;
    if (only === "context" && operands.length > 1) {
      throw usageError(
        "--only context restores no files, so it takes no paths.",
        "Leave out the paths or --only.",
      );
    }
    const paths = await invocation.paths(operands.slice(1));
    await hintAtBranches(invocation, [ref]);
    if (options.reapply) return reapply(invocation, ref, paths, options);
    const again = ({ source }: Outcome, ...flags: string[]): string =>
      invocation.spell(
        ...["restore", source.shortId, ...flags],
        // A reapply takes neither.
        ...(ignored && !flags.includes("--reapply") ? ["--ignored"] : []),
        ...(git && !flags.includes("--reapply") ? ["--git"] : []),
        ...(switchBranch && flags.includes("--ignored") ? ["--switch"] : []),
        ...(only ? ["--only", only] : []),
        ...(paths.length > 0 ? ["--", ...asPaths(paths)] : []),
      );
    return writeFolder(invocation, options, {
      wording: { ...wording, again },
      async alternative(plan) {
        // The warning about another branch names the other ways itself.
        if (switchBranch || plan.otherBranch?.isPartial === false || plan.otherBranch?.canReapply === false)
          return undefined;
        if (!plan.warnings.some(({ code }) => code === "GIT_MOVED")) return undefined;
        if ((await invocation.call("show", { ref: plan.source.id })).git.head === null) return undefined;
        return `To bring back only its uncommitted work instead: ${again(plan, "--reapply")}`;
      },
      call: (stage, shown = ref) =>
        invocation.call("restore", { ref: shown, only, paths, ignored, git, switchBranch, ...stage }),
    });
  },
};

async function reapply(
  invocation: Invocation,
  ref: string,
  paths: string[],
  options: RestoreOptions,
): Promise<Report> {
  const { only } = options;
  if (only === "context")
    throw usageError("--reapply is about files, which --only context leaves out.", "Leave one of them out.");
  const chosen = { ...(await readSettling(invocation, options)), paths };
  const flags = ["--reapply", ...(only ? ["--only", only] : [])];
  return writeFolder(invocation, options, {
    wording: {
      kind: "reapply",
      subject: (name) => name,
      retry: retryOf(invocation, chosen, (plan) => ["restore", plan.source.shortId, ...flags]),
    },
    call: (stage, shown = ref) => invocation.call("reapply", { ref: shown, only, ...chosen, ...stage }),
  });
}
