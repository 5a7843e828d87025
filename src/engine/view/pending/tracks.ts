// For each file that an agent has changed lately, what has happened to it since. No file is read here.
import type { PlacedFile } from "../../../history/renames";
import type { Author } from "../../../history/review/follow";
import { lookUp } from "../../../history/tree-walk";
import type { Change } from "../../../model/checkpoint";
import { isContent, samePathState, type Entry, type PathState } from "../../../model/tree";
import type { ReviewedFile } from "../../../store/objects/reviewed-files";
import type { HeadMove } from "../../../workspace/git/head-moves";
import type { Commits } from "./commits";
import type { Moment, Present } from "./recent-changes";

/** Null is no file. */
export type Version = PlacedFile | null;

export interface ChangeStep {
  author: Author;
  /** After it. */
  version: Version;
  /** The file's last name, which a deleted one has too. */
  path: string;
  /** The id of the checkpoint that holds that version. */
  checkpoint?: string;
}

/** HEAD has moved, and git has another version of the file, under some of the names that it has had. */
export interface CommitStep {
  moves: HeadMove[];
  version: Version;
}

export type Step = ChangeStep | CommitStep;

export interface Track {
  /** Its name now, or its last. */
  path: string;
  names: Set<string>;
  /** The version before the first step. */
  origin: Version;
  /** Its weave at that point, if the user had kept something by then. */
  reviewed?: ReviewedFile;
  /** One author's changes in a row are one step. */
  steps: Step[];
}

export interface Evidence {
  /** By the number of their checkpoint. */
  reviewed: ReadonlyMap<number, readonly ReviewedFile[]>;
  commits: Commits;
}

export function versionOf({ origin, steps }: Track): Version {
  const last = steps.at(-1);
  return last ? last.version : origin;
}

export function isAgents(step: Step): step is ChangeStep {
  return "author" in step && step.author.kind === "agent";
}

function isSameVersion(a: Version, b: Version): boolean {
  return a && b ? a.path === b.path && samePathState(a.entry, b.entry) : a === b;
}

export function tracksOf(moments: readonly Moment[], now: Present, evidence: Evidence): Track[] {
  const tracks = new Map<string, Track>();
  for (const moment of moments) {
    for (const change of moment.changes) addChange(tracks, change, moment);
    for (const reviewed of evidence.reviewed.get(moment.checkpoint?.number ?? -1) ?? []) {
      const track = tracks.get(reviewed.path);
      if (track) Object.assign(track, { origin: versionOf(track), reviewed, steps: [] });
      for (const [name] of reviewed.name) track?.names.add(name);
    }
    const inGit = evidence.commits.get(moment);
    for (const track of inGit?.size ? tracks.values() : []) {
      const own = [...track.names].flatMap((name) => inGit?.get(name) ?? []);
      if (own.length > 0) track.steps.push({ moves: own, version: versionOf(track) });
    }
  }
  // A switch of thread, and a checkpoint whose list is lost, change files without saying so.
  return [...tracks.values()].filter((track) => {
    const entry = lookUp(now.trees, now.tree, track.path);
    addStep(track, { author: { kind: "write" }, version: placed(track.path, entry), path: track.path });
    return entry?.kind !== "skipped";
  });
}

function placed(path: string, entry: Entry | PathState | undefined): Version {
  return isContent(entry) ? { path, entry } : null;
}

function addChange(tracks: Map<string, Track>, change: Change, moment: Moment): void {
  const { path, from = path, actor, before, after } = change;
  if (from !== path && tracks.has(path) && !tracks.get(from)?.names.has(path)) {
    // The file that had this name is still followed, and two cannot be under one name.
    addChange(tracks, { path: from, kind: "deleted", before, actor }, moment);
    return addChange(tracks, { path, kind: "added", after, actor }, moment);
  }
  const author: Author =
    moment.isWrite || actor?.kind === "git"
      ? { kind: "write" }
      : actor?.kind === "agent"
        ? { kind: "agent", turn: actor.turn }
        : { kind: "user" };
  const origin = placed(from, before);
  const track =
    tracks.get(from) ?? (author.kind === "agent" && { path, names: new Set([from]), origin, steps: [] });
  if (!track) return;
  addStep(track, { author: { kind: "write" }, version: origin, path: from });
  addStep(track, { author, version: placed(path, after), path, checkpoint: moment.checkpoint?.id });
  tracks.delete(from);
  tracks.set(path, Object.assign(track, { path }));
  track.names.add(path);
}

function addStep(track: Track, step: ChangeStep): void {
  const { steps } = track;
  if (isSameVersion(versionOf(track), step.version)) return;
  // To come back to a version, as by popping a stash or undoing an undo, is as if the file had never left it.
  for (let at = steps.length - 1; step.author.kind !== "agent"; at--) {
    const earlier = steps[at];
    if (!earlier || !("author" in earlier) || isAgents(earlier)) break;
    const before = steps[at - 1];
    if (isSameVersion(before ? before.version : track.origin, step.version)) return void steps.splice(at);
  }
  const last = steps.at(-1);
  if (last && "author" in last && JSON.stringify(last.author) === JSON.stringify(step.author)) steps.pop();
  steps.push(step);
}
