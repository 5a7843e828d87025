import { Option } from "commander";
import { holdsOnlyCopy, type StoreUse } from "../../model/storage";
import { spellCommand } from "../../model/wording/remedy-commands";
import { describeRemovedWork } from "../../model/wording/removed-worktrees";
import { describeLastSave, describeStores, GONE_MAY_RETURN } from "../../model/wording/storage";
import { formatBytes } from "../../model/wording";
import { AllStores } from "../../service/stores/all-stores";
import type { CommandDefinition } from "../command";
import { confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { listing, section } from "../text/layout";
import { styled, type Line, type Span } from "../text/line";

const removeStores: CommandDefinition<[folder?: string], WriteOptions & { gone?: boolean }> = {
  name: "remove",
  operands: "[FOLDER]",
  summary: "delete the history of a folder that has gone",
  json: "{applied, removed: as in the list}",
  details:
    "The history of a folder that exists is never removed. Within its repository, a\nworktree can be named by its branch or its folder's name.\n--gone leaves that of a worktree with ignored files of its own, or work that is in no commit or on no branch.",
  options: [new Option("--gone", "of every folder that has gone"), DRY_RUN],
  async run(invocation, [folder], { gone = false, dryRun }) {
    if (folder === "" || gone === (folder !== undefined))
      throw usageError("Give either a folder or --gone.", "`checkpoint stores` lists the folders.");
    const all = new AllStores(process.env, invocation.notice);
    if (folder)
      return remove(
        invocation,
        all,
        [await all.removable(folder, invocation.options.C ?? ".", invocation.signal)],
        dryRun,
      );
    const listed = await all.list(invocation.signal);
    const report = await remove(invocation, all, listed.filter(isFreeable), dryRun);
    const kept = listed.filter(holdsOnlyCopy);
    const note = [
      "These stay, since they may be the only copy of a worktree's work. To remove one, name its folder.",
      ...recoveryLines(kept),
    ];
    const text = [...report.text, ...(kept.length > 0 ? note : [])];
    return { ...report, text: text.length > 0 ? text : ["No store has lost its folder."] };
  },
};

export const stores: CommandDefinition<[]> = {
  name: "stores",
  summary: "list all of your stores, from any directory",
  json: "[{folder, store, sizeBytes, isOrphan, lastSavedAt, worktree?: {repository, branch, uncommitted, drafts?, ignored, commits, isGuess?}}]",
  subcommands: [removeStores],
  run: async ({ notice, signal }) => list(await new AllStores(process.env, notice).list(signal)),
};

function isFreeable(use: StoreUse): boolean {
  return use.isOrphan && !holdsOnlyCopy(use);
}

function recoveryLines(some: StoreUse[]): Line[] {
  return some.flatMap(({ folder, worktree }) =>
    worktree
      ? [
          styled(
            "yellow",
            `${folder} was ${worktree.isGuess ? "probably " : ""}a worktree of ${worktree.repository}${worktree.branch === null ? "" : `, on ${worktree.branch}`}.`,
          ),
          `  ${describeRemovedWork(worktree)}`,
          `  To bring it back: ${spellCommand(["worktrees", "recover", folder])}`,
        ]
      : [],
  );
}

function list(all: StoreUse[]): Report {
  if (all.length === 0)
    return { json: all, text: ["There is no store yet. A folder's first save makes one."] };
  const gone = all.filter(isFreeable);
  const rows = all.map((each) =>
    describe({
      ...each,
      folder: each.folder + (each.worktree ? " (removed worktree)" : each.isOrphan ? " (gone)" : ""),
    }),
  );
  const text = [
    ...listing(["SIZE", "SAVED", "FOLDER"], rows),
    `Total: ${describeStores(all)}`,
    ...recoveryLines(all),
    ...(gone.length > 0 ? [`To free ${describeStores(gone)}: checkpoint stores remove --gone`] : []),
  ];
  return { json: all, text };
}

async function remove(
  invocation: Invocation,
  all: AllStores,
  chosen: StoreUse[],
  dryRun = false,
): Promise<Report> {
  const plan = { applied: false, removed: chosen };
  if (chosen.length === 0) return { json: plan, text: [] };
  const text = [...listed("Would remove", chosen), ...recoveryLines(chosen), GONE_MAY_RETURN];
  if (dryRun) return { json: plan, text };
  if (!invocation.options.yes) await confirmPlan(invocation, { plan, text, effect: "deletes history" });

  const removed: StoreUse[] = [];
  try {
    for (const each of chosen) removed.push({ ...each, ...(await all.remove(each, invocation.signal)) });
  } catch (error) {
    await invocation.stderr.writeLines(listed("Before it stopped, it removed", removed));
    throw error;
  }
  return { json: { applied: true, removed }, text: listed("Removed", removed) };
}

function listed(verb: string, some: StoreUse[]): Line[] {
  return section(styled("bold", `${verb} ${describeStores(some)}:`), some, describe, Infinity);
}

function describe(use: StoreUse): Span[] {
  return [formatBytes(use.sizeBytes), describeLastSave(use), use.folder];
}
