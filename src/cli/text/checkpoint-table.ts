import type { Checkpoint } from "../../model/checkpoint";
import { isFolded, type HistoryRow } from "../../model/history-rows";
import { clip, formatAge, formatBytes, titleOf } from "../../model/wording";
import { nameOfBranch, spansBranches } from "../../model/wording/branches";
import { checkOfRow, factsOfRow, titleOfRow } from "../../model/wording/history-rows";
import type { Check } from "../../model/workflow";
import { checkResult } from "./check";
import { GAP, listing } from "./layout";
import { abridged, styled, widthOfSpan, type Line, type Span } from "./line";

/** On a narrow terminal these give way, in this order, until a label has enough room. */
const DISPENSABLE = ["SIZE", "PHASE"];
const LABEL_ROOM = 28;
const BRANCH_ROOM = 32;

interface Layout {
  withThread: boolean;
  /** Otherwise the branches are shown only if they differ. */
  withBranch?: boolean;
  room: number;
}

interface Item {
  /** For a row, its last step. */
  checkpoint: Checkpoint;
  type: string;
  title: string;
  check: Check | null;
  /** Only a row with steps has them, and it has no size of its own. */
  facts?: string;
  /** A switch of branch that has no checkpoint of its own. */
  isNote?: boolean;
}

export function checkpointTable(checkpoints: Checkpoint[], layout: Layout): Line[] {
  return tableOf(checkpoints.map(itemOf), layout);
}

export function rowTable(rows: HistoryRow[], layout: Layout): Line[] {
  return tableOf(
    rows.map((row) =>
      isFolded(row) || row.kind === "switch"
        ? {
            checkpoint: row.last,
            type: row.kind,
            title: titleOfRow(row),
            check: checkOfRow(row),
            facts: factsOfRow(row).join(", "),
            isNote: row.stepCount === 0,
          }
        : itemOf(row.last),
    ),
    layout,
  );
}

function itemOf(checkpoint: Checkpoint): Item {
  return { checkpoint, type: checkpoint.type, title: titleWithNotes(checkpoint), check: checkpoint.check };
}

function tableOf(items: Item[], { withThread, withBranch, room }: Layout): Line[] {
  const hasFacts = items.some(({ facts }) => facts);
  const columns = new Map(
    Object.entries<(item: Item) => Span>({
      ID: ({ checkpoint, isNote }) => (isNote ? "-" : styled("cyan", checkpoint.shortId)),
      ...(withThread && { THREAD: ({ checkpoint }) => checkpoint.thread }),
      ...((withBranch || spansBranches(items.map(({ checkpoint }) => checkpoint))) && {
        BRANCH: ({ checkpoint }) => clip(nameOfBranch(checkpoint.git) ?? "-", BRANCH_ROOM),
      }),
      TYPE: ({ type }) => type,
      PHASE: ({ checkpoint }) => checkpoint.workflow.phase ?? "-",
      CREATED: ({ checkpoint }) => formatAge(checkpoint.createdAt),
      SIZE: ({ checkpoint, facts }) => (facts === undefined ? formatBytes(checkpoint.sizeBytes) : "-"),
      ...(items.some(({ check }) => check) && { CHECK: ({ check }) => checkResult(check) }),
      ...(hasFacts && { WORK: ({ facts }) => facts || "-" }),
      LABEL: ({ title }) => abridged(title),
    }),
  );
  const neededWidth = (): number =>
    [...columns].reduce((sum, [heading, cell]) => {
      const width = items.reduce((most, each) => Math.max(most, widthOfSpan(cell(each))), heading.length);
      return sum + (heading === "LABEL" ? Math.min(width, LABEL_ROOM) : width + GAP);
    }, 0);
  for (const heading of [...DISPENSABLE, ...(hasFacts ? ["CREATED"] : [])])
    if (neededWidth() > room) columns.delete(heading);
  return listing(
    [...columns.keys()],
    items.map((item) => [...columns.values()].map((cell) => cell(item))),
  );
}

/** "review (waiting, pinned)" */
function titleWithNotes(checkpoint: Checkpoint): string {
  const notes = [checkpoint.graph?.isWaiting && "waiting", checkpoint.pinned && "pinned"].filter(Boolean);
  return titleOf(checkpoint) + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
}
