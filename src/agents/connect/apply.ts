import { accessSync, constants, existsSync, rmSync } from "node:fs";
import { dirname, sep } from "node:path";
import { CheckpointError, systemCode, toCheckpointError } from "../../model/errors";
import { meansVersionControl } from "../../model/paths";
import {
  missingDirectories,
  readText,
  removeIfEmpty,
  stageFile,
  targetOf,
  unusableFile,
  type StagedFile,
} from "./files";
import type { ConfigChange, ConnectPlace, ConnectPlan } from "./types";

export function requireWritable(path: string): void {
  const target = targetOf(path);
  const reserved = target.split(sep).find(meansVersionControl);
  if (reserved !== undefined)
    throw unusableFile(
      path,
      `leads into a ${reserved} directory`,
      "Keep the agent's settings somewhere else.",
    );
  // A rename would replace a read-only file, which its owner has asked not to have changed.
  for (const needed of [target, dirname(missingDirectories(target).at(-1) ?? target)].filter(existsSync)) {
    try {
      accessSync(needed, constants.W_OK);
    } catch (error) {
      throw unusableFile(
        needed,
        `cannot be written (${systemCode(error)})`,
        "Make it writable, then try again.",
      );
    }
  }
}

/** Every file is written beside its target before any is replaced, so a full disk changes none. */
export function applyPlan(place: ConnectPlace, { changes }: ConnectPlan): void {
  const staged: StagedFile[] = [];
  const made: string[] = [];
  try {
    for (const { path, after } of changes) {
      requireWritable(path);
      made.unshift(...missingDirectories(path));
      const target = targetOf(path);
      staged.push(after === null ? { commit: () => rmSync(target), discard() {} } : stageFile(target, after));
    }
    // Agents take no lock that could be shared, so this comes as late as it can.
    for (const change of changes) requireUnchanged(place, change);
    for (const file of staged) file.commit();
    for (const { directories = [] } of changes) removeIfEmpty(directories);
  } catch (error) {
    for (const file of staged) file.discard();
    removeIfEmpty(made);
    throw toCheckpointError(error);
  }
}

function requireUnchanged({ folder }: ConnectPlace, { path, before }: ConfigChange): void {
  if (readText(path) === before) return;
  throw new CheckpointError(
    "PLAN_CHANGED",
    `${path} changed after the plan for ${folder} was made, so nothing was changed.`,
    "Try again.",
  );
}
