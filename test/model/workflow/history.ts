// The checkpoints of a session, and where the work under review began.
import assert from "node:assert/strict";
import type { Checkpoint } from "../../../src/model/checkpoint";
import type { Gate } from "../../../src/model/workflow";
import { rankOf, type Position } from "./phases";
import type { Said } from "./said";
import { changedPaths, readingOf, type Files } from "./spec-files";

export interface Saved {
  checkpoint: Checkpoint;
  files: Files;
  said: Said;
  position: Position;
  /** What its files stand on: the one before it, or the one that a restore or an undo went back to. */
  base: Saved | undefined;
  /** A write went back over some work to make it. */
  isReturn?: boolean;
  /** For an undo that kept later work: the newest approval of that work. */
  keeps?: Saved;
  isApproved?: true;
  isPruned?: true;
}

export function standing(newest: Saved) {
  const line: Saved[] = [];
  for (let at: Saved | undefined = newest; at; at = at.base) line.push(at, ...(at.keeps ? [at.keeps] : []));
  return line;
}

/** Gives the kinds of case that it met. */
export function assertSince(gate: Gate, request: Saved, since: Saved, gated: string[]): string[] {
  const line = standing(request);
  const { phase, by } = request.position;
  const isAs = (other: Saved) => changedPaths(since.files, other.files).length === 0;
  const told = (what: string) =>
    `"${gate.text}" ${what}:${line.map((each) => `\n  ${each === since ? ">" : " "} ${each.position.phase} ${each.checkpoint.label} ${JSON.stringify(Object.values(each.files).slice(1))}${each.isApproved ? " (approved)" : ""}${each.isPruned ? " (pruned)" : ""}`).join("")}`;
  assert.ok(line.includes(since), told("starts in work that was abandoned"));
  assert.ok(!since.isPruned, told("starts at a deleted checkpoint"));

  const approval = line.slice(1).find(({ isApproved }) => isApproved);
  if (approval)
    assert.ok(
      line.indexOf(since) <= line.indexOf(approval) || isAs(approval),
      told("starts before approved work"),
    );

  const outside = line.findIndex(({ position }) => position.phase !== phase);
  const stretch = outside === -1 ? line : line.slice(0, outside);
  const met = stretch.some(({ isReturn }) => isReturn) ? ["a request after a restore"] : [];
  if (approval && stretch.includes(approval)) {
    if (approval.isPruned) return met;
    assert.ok(isAs(approval), told("does not start at the last approval"));
    return [...met, "a request since an approval"];
  }
  if (line.some(({ isPruned }) => isPruned)) return met;
  const first = stretch.at(-1)!;
  assert.ok(line.indexOf(since) >= line.indexOf(first) || isAs(first), told("leaves out work of its phase"));
  const now = readingOf(request.files);
  // An approval may wait for the files to enter its phase.
  const isOpened = gated.includes(phase ?? "") && readingOf(first.files)?.phase === phase;
  if (
    !isOpened &&
    by === "person" &&
    first.position.by === "person" &&
    (!now || rankOf(phase) > rankOf("Architecture"))
  ) {
    assert.ok(isAs(first), told("does not start where its phase did"));
    return [...met, "a request since a phase was set"];
  }
  if ((by !== "files" && !isOpened) || now?.phase !== phase) return met;
  // The files show a phase only once its first work is in them.
  const earlier = line.slice(stretch.length - 1);
  const unbegun = earlier.findIndex(({ files }) => rankOf(readingOf(files)?.phase ?? null) < rankOf(phase));
  const isPlain = ({ position, files, isApproved }: Saved, at: number) =>
    rankOf(position.phase) < rankOf(phase) &&
    (readingOf(files) ?? now).feature === now.feature &&
    (at === unbegun - 1 || (!isApproved && readingOf(files)?.phase === phase));
  if (unbegun < 1 || !earlier.slice(1, unbegun + 1).every(isPlain)) return met;
  if (!stretch.every(({ files }) => readingOf(files)?.feature === now.feature)) return met;
  // Ticks that came with a change of the plan cannot be told from it.
  if (
    phase === "Implementation" &&
    changedPaths(first.files, earlier[unbegun]!.files, { ticksApart: true }).some((path) =>
      path.endsWith(".md"),
    )
  )
    return met;
  assert.ok(
    rankOf(readingOf(since.files)?.phase ?? null) < rankOf(phase),
    told("hides its phase's first work"),
  );
  return [...met, `a request since before ${isOpened ? "an opened" : "a detected"} phase`];
}
