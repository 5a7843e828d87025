import { isGraphThread } from "../../model/graph";
import type { Thread } from "../../model/travel";
import { formatAge, plural, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { confirmPlan } from "../confirmation";
import { DRY_RUN, writeFolder, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { listing } from "../text/layout";
import { styled, type Line, type Span } from "../text/line";
import { warningLines } from "../text/session";

const rename: CommandDefinition<[name: string, to: string]> = {
  name: "rename",
  operands: "<OLD> <NEW>",
  summary: "rename a thread",
  json: "that thread, as in the list",
  async run(invocation, [name, to]) {
    const renamed = await invocation.call("renameThread", { name, to });
    return { json: renamed, text: [`Renamed ${name} to ${renamed.name}`] };
  },
};

const remove: CommandDefinition<[name: string], WriteOptions> = {
  name: "delete",
  operands: "<NAME>",
  summary: "delete a thread and its checkpoints",
  json: "{name, removed, merged, applied}",
  options: [DRY_RUN],
  run: (invocation, [name], { dryRun }) => deleteThread(invocation, name, dryRun),
};

export const threads: CommandDefinition<[]> = {
  name: "threads",
  summary: "list the threads",
  json: "[{name, current, head, latest, forkedFrom, folder, merged}]",
  details: "To compare two threads: checkpoint diff ONE OTHER",
  subcommands: [rename, remove],
  async run(invocation) {
    const all = await invocation.call("threads", {});
    return { json: all, text: listing(["  NAME", "HEAD", "SAVED", "LABEL"], all.map(describeThread)) };
  },
};

function describeThread({ name, current, latest, merged, folder }: Thread): Span[] {
  // What was done in another directory is not known here until it is merged.
  const own = folder === null ? (merged ? "nothing to merge" : "") : `in ${folder}`;
  const notes = isGraphThread(name) ? (latest?.graph?.isWaiting ? "waiting" : "") : own;
  return [
    current ? styled("green", `* ${name}`) : `  ${name}`,
    styled("cyan", latest?.shortId ?? "-"),
    latest ? formatAge(latest.createdAt) : "-",
    (latest ? titleOf(latest) : "No checkpoint yet") + (notes && ` (${notes})`),
  ];
}

async function deleteThread(invocation: Invocation, name: string, dryRun = false): Promise<Report> {
  if (dryRun || !invocation.options.yes) {
    const plan = await invocation.call("deleteThread", { name, dryRun: true });
    const folder = (await invocation.call("threads", {})).find((each) => each.name === name)?.folder;
    const messages = [
      ...(isGraphThread(name) ? ["Its graph loses its state, and can no longer be resumed."] : []),
      ...(plan.merged || isGraphThread(name)
        ? []
        : [`"${name}" has work that this thread does not. Deleting it cannot be undone.`]),
      ...(folder ? [`${folder} stays as it is, but what was done there can no longer be merged.`] : []),
    ];
    const text: Line[] = [
      ...warningLines(messages.map((message) => ({ message }))),
      styled("bold", `Would delete the thread ${name}, with ${plural(plan.removed, "checkpoint")}`),
    ];
    if (dryRun) return { json: { ...plan, applied: false }, text };
    await confirmPlan(invocation, { plan, text, effect: "deletes history" });
  }
  const deleted = await invocation.call("deleteThread", { name });
  return {
    json: { ...deleted, applied: true },
    text: [`Deleted the thread ${name}, with ${plural(deleted.removed, "checkpoint")}`],
  };
}

export const switchThread: CommandDefinition<[name: string], WriteOptions> = {
  name: "switch",
  operands: "<NAME>",
  summary: "put the folder on another thread",
  json: "outcome",
  details: "Work that no checkpoint holds yet is saved on the thread that is left, and comes back with it.",
  options: [DRY_RUN],
  run: (invocation, [name], options) =>
    writeFolder(invocation, options, {
      wording: { kind: "switch", subject: () => name, isBetweenThreads: true },
      call: (stage) => invocation.call("switchThread", { name, ...stage }),
    }),
};
