import { Option } from "commander";
import type { StoreUse } from "../../model/storage";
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
  details: "The history of a folder that exists is never removed.",
  options: [new Option("--gone", "of every folder that has gone"), DRY_RUN],
  run(invocation, [folder], { gone = false, dryRun }) {
    if (folder === "" || gone === (folder !== undefined))
      throw usageError("Give either a folder or --gone.", "`checkpoint stores` lists the folders.");
    const all = new AllStores(process.env, invocation.notice);
    const chosen = folder ? [all.removable(folder)] : all.list().filter(({ isOrphan }) => isOrphan);
    return remove(invocation, all, chosen, dryRun);
  },
};

export const stores: CommandDefinition<[]> = {
  name: "stores",
  summary: "list all of your stores, from any directory",
  json: "[{folder, store, sizeBytes, isOrphan, lastSavedAt}]",
  subcommands: [removeStores],
  run: ({ notice }) => Promise.resolve(list(new AllStores(process.env, notice).list())),
};

function list(all: StoreUse[]): Report {
  if (all.length === 0)
    return { json: all, text: ["There is no store yet. A folder's first save makes one."] };
  const gone = all.filter(({ isOrphan }) => isOrphan);
  const rows = all.map((each) =>
    describe({ ...each, folder: each.folder + (each.isOrphan ? " (gone)" : "") }),
  );
  const text = [
    ...listing(["SIZE", "SAVED", "FOLDER"], rows),
    `Total: ${describeStores(all)}`,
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
  if (chosen.length === 0) return { json: plan, text: ["No store has lost its folder."] };
  const text = [...listed("Would remove", chosen), GONE_MAY_RETURN];
  if (dryRun) return { json: plan, text };
  if (!invocation.options.yes) await confirmPlan(invocation, { plan, text, effect: "deletes history" });

  const removed: StoreUse[] = [];
  try {
    for (const each of chosen) removed.push(await all.remove(each, invocation.signal));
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
