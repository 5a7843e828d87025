// What waits in one file: the differences between its reviewed lines and its present ones, cut into hunks.
import { createHash } from "node:crypto";
import { decodeText } from "../../model/decode-text";
import { countEdited, type LineEdit } from "../../model/diff-results";
import type { PendingFile, PendingHunk } from "../../model/review";
import { diffLines } from "../line-diff";
import { isNotebook } from "../merge/file-merge";
import { formatHunk } from "../patch/text-hunks";
import {
  hasChosen,
  hasWords,
  isPending,
  isReviewed,
  isShown,
  isWhole,
  marksOf,
  modeOf,
  runsOf,
  textsOf,
  wordsOf,
  type Line,
  type Range,
  type Weave,
} from "./weave";

/** A function that was rewritten keeps some blank lines and braces, and half of it is nothing to keep. */
const MAX_LINES_BETWEEN = 2;

export interface WovenHunk extends PendingHunk {
  /** Those with a pending mark. */
  lines: Line[];
}

export interface WaitingFile extends PendingFile {
  hunks: WovenHunk[];
}

/** Where the hunks of a file's body lie. One may yet turn out to be empty, if a turn took back another's change. */
export function pendingRanges(lines: readonly Line[]): Range[] {
  const ranges: Range[] = [];
  for (const run of runsOf(lines, (line) => hasChosen(line, isPending))) {
    const last = ranges.at(-1);
    const between = last && lines.slice(last.end, run.start).filter(isShown);
    if (last && between && between.length <= MAX_LINES_BETWEEN && !between.some(hasWords)) last.end = run.end;
    else ranges.push(run);
  }
  return ranges;
}

const withoutPatches = new WeakMap<Weave, WaitingFile | undefined>();

/** `undefined` if nothing waits. */
export function waitingIn(weave: Weave, withPatches: boolean): WaitingFile | undefined {
  if (withPatches) return findWaiting(weave, true);
  if (!withoutPatches.has(weave)) withoutPatches.set(weave, findWaiting(weave, false));
  return withoutPatches.get(weave);
}

function findWaiting(weave: Weave, withPatches: boolean): WaitingFile | undefined {
  const [before, after] = [weave.body.filter(isReviewed), weave.body.filter(isShown)];
  const [name, mode] = [weave.name.find(isShown), weave.mode.find(isShown)];
  // An agent may have made the file and deleted it again, with lines that the user had put in it.
  const [oldName, oldMode] = [weave.name, weave.mode].map(
    (lines) => lines.find(isReviewed) ?? (!name && before.length > 0 ? lines.at(-1) : undefined),
  );
  const path = (name ?? oldName)?.text;
  if (path === undefined) return undefined;
  const isText = !before.some(isWhole) && !after.some(isWhole);
  const texts = withPatches && isText ? [textsOf(before), textsOf(after)] : [];
  const patchOf = (edits: LineEdit[]): string =>
    decodeText(Buffer.from(formatHunk(edits, texts[0] ?? [], texts[1] ?? []), "latin1")).text;
  const hunks: WovenHunk[] = [];
  const add = (kind: PendingHunk["kind"], lines: readonly Line[], facts: Facts): void => {
    const waiting = lines.filter((line) => hasChosen(line, isPending));
    const marks = waiting.filter(({ isGone }) => !isGone).flatMap(marksOf);
    const turns = marks.filter(({ state }) => state === "pending").sort((a, b) => a.order - b.order);
    hunks.push({
      id: idOf([kind, path, facts.place], lines),
      kind,
      patch: withPatches ? facts.patch() : "",
      turns: [...new Set(turns.map(({ turn }) => turn))],
      edits: facts.edits ?? [],
      lines: waiting,
    });
  };

  const isRenamed = !!oldName && !!name && oldName.text !== name.text;
  if (isRenamed) add("name", weave.name, { patch: () => `rename from ${oldName.text}\nrename to ${path}\n` });
  const bodies = bodyHunks(weave.body);
  const hasNewMode = oldMode?.text !== mode?.text;
  const hasComeOrGone = !isRenamed && weave.name.some((line) => hasChosen(line, isPending));
  const isAllOrNothing =
    hasComeOrGone || [oldMode, mode].some((line) => line && modeOf(line).kind === "symlink");
  const edits = isText ? bodies.flatMap((each) => each.edits) : [];
  const contents = (): string =>
    isText ? bodies.map((each) => patchOf(each.edits)).join("") : "The file is binary or very large.\n";
  const modes = (): string => (hasNewMode ? modePatch(oldName && oldMode, mode) : "");
  if (isAllOrNothing) {
    const lines = [...(hasComeOrGone ? weave.name : []), ...weave.mode, ...weave.body];
    if (hasNewMode || !oldName || bodies.length > 0)
      add("file", lines, { edits, patch: () => modes() + contents() });
  } else {
    if (hasNewMode) add("mode", weave.mode, { patch: modes });
    // Half of a notebook's hunks may leave it unreadable.
    if (isText && !isNotebook(path))
      for (const each of bodies) add("lines", each.lines, { ...each, patch: () => patchOf(each.edits) });
    else if (bodies.length > 0) add("file", weave.body, { edits, patch: contents });
  }
  if (hunks.length === 0) return undefined;
  return {
    path,
    kind: !oldName ? "added" : !name ? "deleted" : isRenamed ? "renamed" : "modified",
    ...(isRenamed && { from: oldName.text }),
    ...(hasNewMode &&
      oldName &&
      oldMode &&
      mode && { modes: { from: modeOf(oldMode).mode, to: modeOf(mode).mode } }),
    ...(isText ? countEdited(edits) : { added: null, removed: null }),
    hunks,
  };
}

interface Facts {
  patch(): string;
  edits?: LineEdit[];
  /** Tells it from an equal hunk elsewhere in the file. */
  place?: string;
}

function bodyHunks(body: readonly Line[]): { lines: Line[]; edits: LineEdit[]; place: string }[] {
  const hunks: ReturnType<typeof bodyHunks> = [];
  // A hunk is placed by the last line before it that no agent added. No keep, undo or other hunk moves that one.
  const counts = new Map<string, number>();
  let [at, beforeStart, afterStart, landmark, since] = [0, 0, 0, "", 0];
  const passTo = (end: number): void => {
    for (let line = body[at]; line && at < end; line = body[++at]) {
      beforeStart += Number(isReviewed(line));
      afterStart += Number(isShown(line));
      since += Number(!line.added);
      if (line.added || !hasWords(line)) continue;
      [landmark, since] = [wordsOf(line), 0];
      counts.set(landmark, (counts.get(landmark) ?? 0) + 1);
    }
  };
  const taken = new Map<string, number>();
  for (const { start, end } of pendingRanges(body)) {
    passTo(start);
    const lines = body.slice(start, end);
    const [older = [], newer = []] = [isReviewed, isShown].map((test) =>
      lines.filter(test).map(({ text }) => text),
    );
    const edits = diffLines(older, newer).edits.map((edit) => ({
      ...edit,
      beforeStart: beforeStart + edit.beforeStart,
      afterStart: afterStart + edit.afterStart,
    }));
    if (edits.length === 0) continue;
    const place = `${counts.get(landmark) ?? 0} ${since} ${landmark}`;
    // Among an earlier turn's kept lines, several hunks have the same landmark.
    const key = idOf([place], lines);
    taken.set(key, (taken.get(key) ?? 0) + 1);
    hunks.push({ lines, edits, place: `${taken.get(key)} ${place}` });
  }
  return hunks;
}

function idOf(facts: unknown[], lines: readonly Line[]): string {
  const texts = [isReviewed, isShown].map((test) => lines.filter(test).map(({ text }) => text));
  return createHash("sha256")
    .update(JSON.stringify([facts, texts]))
    .digest("hex")
    .slice(0, 12);
}

function modePatch(before: Line | undefined, after: Line | undefined): string {
  const [older, newer] = [before, after].map((line) => {
    const state = line && modeOf(line);
    return state && (state.kind === "symlink" ? 0o120000 : 0o100000 + state.mode).toString(8);
  });
  if (older && newer) return `old mode ${older}\nnew mode ${newer}\n`;
  return older ? `deleted file mode ${older}\n` : `new file mode ${newer}\n`;
}
