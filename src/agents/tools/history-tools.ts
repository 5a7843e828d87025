import * as z from "zod";
import { isFailure, type Checkpoint } from "../../model/checkpoint";
import { operations } from "../../model/operations";
import type { SaveResult } from "../../model/results";
import { MAX_COMMENT_CHARACTERS } from "../../model/review";
import { clip } from "../../model/wording";
import { nameOfBranch, spansBranches } from "../../model/wording/branches";
import { cursor, ref } from "./fields";
import {
  changeSection,
  checkpointLine,
  contextLines,
  field,
  gateLines,
  pathText,
  positionLines,
  section,
  skippedLine,
  warningLines,
} from "./lines";
import { firstPage, fitting, page, withCursor } from "./paging";
import { defineTool } from "./tool";

export function savedLines({ checkpoint, created, warnings, skipped }: SaveResult): string[] {
  return [
    `${created ? "Saved" : "Newest checkpoint"}: ${checkpointLine(checkpoint)}`,
    ...warningLines(warnings),
    ...section("Could not be saved", skipped.filter(isFailure).map(skippedLine)),
  ];
}

export const save = defineTool({
  name: "checkpoint_save",
  title: "Save a checkpoint",
  operation: "save",
  description: "Save the project's files and the session state as a checkpoint that can be restored later.",
  advice: "Use it before a risky change, and when a piece of work is done.",
  input: operations.save.input.pick({ label: true }),
  run: async (client, input, options) => firstPage(savedLines(await client.call("save", input, options))),
});

export const list = defineTool({
  name: "checkpoint_list",
  title: "List checkpoints",
  operation: "list",
  description: "List the project's checkpoints, newest first.",
  advice: "`search` keeps those that mention a text, and `path` those that changed a file or folder.",
  input: operations.list.input
    .pick({ types: true, phase: true, session: true, branch: true, search: true, path: true })
    .extend({ limit: z.int().min(1).max(100).default(20), cursor }),
  async run(client, { limit, cursor: before, ...filter }, options) {
    const found = await client.call("list", { ...filter, before, limit: limit + 1 }, options);
    if (found.length === 0) return "No checkpoints were found.";
    const hasBranches = spansBranches(found);
    const lineOf = (each: Checkpoint): string =>
      checkpointLine(each) + (hasBranches ? ` | on ${nameOfBranch(each.git) ?? "no branch"}` : "");
    const shown = fitting(found.slice(0, limit).map(lineOf));
    return withCursor(shown, shown.length < found.length ? found[shown.length - 1]?.id : undefined);
  },
});

export const status = defineTool({
  name: "checkpoint_status",
  title: "Show the checkpoint status",
  operation: "status",
  description:
    "Give the phase, step, tasks and pending approvals, what changed since the newest checkpoint, and what is not protected.",
  input: operations.status.input.extend({ cursor }),
  async run(client, input, options) {
    const now = await client.call("status", {}, options);
    const lines = [
      ...field("Folder", now.folder),
      ...warningLines(now.warnings),
      `Newest checkpoint: ${now.latest ? checkpointLine(now.latest) : "none"}`,
      ...field("Branch", now.branch),
      ...positionLines(now),
      ...field("Can be undone", (now.interrupted ?? now.undo)?.label),
      ...now.gates.filter((gate) => gate.status === "pending").flatMap(gateLines),
      ...(now.changes.length === 0 ? ["No file has changed."] : []),
      ...changeSection("Changed since", now.changes, now.switched),
      ...contextLines(now),
      ...section("Not protected", now.skipped.filter(({ kept }) => !kept).map(skippedLine)),
    ];
    return page(lines, input.cursor);
  },
});

export const show = defineTool({
  name: "checkpoint_show",
  title: "Show a checkpoint",
  operation: "show",
  input: operations.show.input.extend({ ref, cursor }),
  async run(client, input, options) {
    const found = await client.call("show", { ref: input.ref }, options);
    const lines = [
      checkpointLine(found),
      ...field("Branch", found.git.branch),
      ...positionLines(found),
      ...found.checks.flatMap(({ result, command }) => field(`Check ${result}`, command)),
      ...changeSection("Changes", found.changes, found.switched && found.git),
      ...contextLines(found),
      ...section("Skipped", found.skipped.map(skippedLine)),
    ];
    return page(lines, input.cursor);
  },
});

export const brief = defineTool({
  name: "checkpoint_brief",
  title: "Read the session brief",
  operation: "brief",
  advice: "Use it to pick up earlier work.",
  input: operations.brief.input.extend({ ref: ref.optional(), cursor }),
  async run(client, input, options) {
    const { text } = await client.call("brief", { ref: input.ref }, options);
    // An agent without hooks has no prompt to get comments with. A subagent may be asking, so reading takes none away.
    const comments = input.ref === undefined ? await client.call("comments", {}, options) : [];
    const unclaimed = comments
      .filter(({ agent }) => agent === null)
      .map(({ path, line, text }) => `${pathText(path)}:${line}: ${clip(text, MAX_COMMENT_CHARACTERS)}`);
    const lines = [...text.trimEnd().split("\n"), ...section("The user's comments on lines", unclaimed)];
    return page(lines, input.cursor);
  },
});
