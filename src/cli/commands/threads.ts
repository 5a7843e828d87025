import { isGraphThread } from "../../model/graph";
import type { Thread } from "../../model/travel";
import { formatAge, plural, titleOf } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { table } from "../text/layout";
import { styled, type Line, type Span } from "../text/line";
import { warningLines } from "../text/session";

export const threads: CommandDefinition<[action?: string, name?: string, to?: string], WriteOptions> = {
  name: "threads",
  operands: "[ACTION] [NAME] [NEW]",
  usage: "\n       checkpoint threads rename OLD NEW\n       checkpoint threads delete NAME [--dry-run]",
  summary: "list, rename or delete threads",
  details: "To compare two threads: checkpoint diff ONE OTHER",
  options: [DRY_RUN],
  async run(invocation, [action, name, to], { dryRun }) {
    if (action === "delete" && name !== undefined && to === undefined)
      return deleteThread(invocation, name, dryRun);
    if (dryRun && action !== "delete")
      throw usageError("Only `threads delete` takes --dry-run.", "Leave it out.");
    if (action === "rename" && name !== undefined && to !== undefined) {
      const renamed = await invocation.call("renameThread", { name, to });
      return { json: renamed, text: [`Renamed ${name} to ${renamed.name}`] };
    }
    if (action !== undefined) {
      throw usageError(
        `\`threads ${[action, name, to].filter((word) => word !== undefined).join(" ")}\` is not a command.`,
        "Use `threads`, `threads rename OLD NEW` or `threads delete NAME`.",
      );
    }
    const all = await invocation.call("threads", {});
    const headings = ["  NAME", "HEAD", "SAVED", "LABEL"].map((heading) => styled("dim", heading));
    return { json: all, text: table([headings, ...all.map(describeThread)]) };
  },
};

function describeThread({ name, current, latest, merged, folder }: Thread): Span[] {
  // What was done in another directory is not known here until it is merged.
  const own = folder === null ? (merged ? "merged" : "") : `in ${folder}`;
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
