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

/** A file's review is remembered for this many threads that have been left. */
const MAX_THREADS = 20;
/** And for this many of its versions that git or a restore took out of the folder. */
const MAX_DISPLACED = 20;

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

/** How a file came to a version. */
export interface Course {
  /** The version before the first step. */
  origin: Version;
  /** Its weave at that point, if the user had kept something by then. */
  reviewed?: ReviewedFile;
  /** The turns in `reviewed` that are too old to wait, or to be committed. */
  expired?: string[];
  /** One author's changes in a row are one step. */
  steps: Step[];
}

export interface Track extends Course {
  /** Its name now, or its last. */
  path: string;
  names: Set<string>;
  /** What it was on the threads that have been left. */
  elsewhere: Course[];
  /** What it was before git or a restore replaced it, and where the folder was then. */
  displaced: (Course & { stay: Stay })[];
}

/** One visit to a git branch. The next visit to the same branch is another object. */
interface Stay {
  branch: string | null;
}

export interface Evidence {
  /** By the number of their checkpoint. */
  reviewed: ReadonlyMap<number, readonly ReviewedFile[]>;
  commits: Commits;
}

export function versionOf({ origin, steps }: Course): Version {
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
  const recent = new Set<string>();
  let stay: Stay = { branch: moments[0]?.branch ?? null };
  for (const moment of moments) {
    const from = stay;
    if (moment.branch !== stay.branch) stay = { branch: moment.branch };
    for (const { actor } of moment.changes) if (actor?.kind === "agent") recent.add(actor.turn);
    for (const change of followBack(tracks, moment)) addChange(tracks, change, moment, [from, stay]);
    for (const reviewed of evidence.reviewed.get(moment.checkpoint?.number ?? -1) ?? []) {
      const track = tracks.get(reviewed.path);
      if (track) startFrom(track, reviewed, recent);
    }
    const inGit = evidence.commits.get(moment);
    for (const track of inGit?.size ? tracks.values() : []) {
      const own = [...track.names].flatMap((name) => inGit?.get(name) ?? []);
      for (const course of own.length > 0 ? [track, ...track.elsewhere, ...track.displaced] : [])
        course.steps.push({ moves: own, version: versionOf(course) });
    }
  }
  return [...tracks.values()].filter((track) => {
    const entry = lookUp(now.trees, now.tree, track.path);
    catchUp(track, placed(track.path, entry));
    return entry?.kind !== "skipped";
  });
}

function startFrom(track: Track, reviewed: ReviewedFile, recent: ReadonlySet<string>): void {
  const turns = new Set(reviewed.marks.map(({ turn }) => turn));
  const expired = [...turns].filter((turn) => !recent.has(turn));
  Object.assign(track, { origin: versionOf(track), reviewed, expired, steps: [] });
  for (const [name] of reviewed.name) track.names.add(name);
  // What has been kept here must not wait again on another thread that has it too.
  const isApart = (course: Course): boolean => !turnsOf(course).some((turn) => turns.has(turn));
  track.elsewhere = track.elsewhere.filter(isApart);
  track.displaced = track.displaced.filter(isApart);
}

function turnsOf({ reviewed, steps }: Course): string[] {
  const authors = steps.flatMap((step) =>
    "author" in step && step.author.kind === "agent" ? step.author : [],
  );
  return [...(reviewed?.marks ?? []), ...authors].map(({ turn }) => turn);
}

/**
 * A switch of thread, and a checkpoint whose list is lost, change a file without saying so. Back on a thread, the file
 * goes on from where it was left, whatever agents did to it on the other.
 */
function catchUp(track: Track, version: Version): void {
  if (isSameVersion(versionOf(track), version)) return;
  const { origin, reviewed, expired, steps, elsewhere, path } = track;
  const resumed = elsewhere.findLast((course) => isSameVersion(versionOf(course), version));
  track.elsewhere = [
    ...elsewhere.filter((course) => course !== resumed),
    { origin, reviewed, expired, steps: [...steps] },
  ].slice(-MAX_THREADS);
  if (resumed) Object.assign(track, resumed);
  else addStep(track, { author: { kind: "write" }, version, path });
}

/**
 * If git or a restore took this version away on an earlier visit to this branch, the file goes on from there, whatever
 * agents did to it on other branches meanwhile. True if so. Popping a stash leaves no trace, and so looks like the user's edit.
 */
function resumeOnBranch(
  track: Track,
  { author, version }: Pick<ChangeStep, "author" | "version">,
  [from, to]: [Stay, Stay],
): boolean {
  const { origin, reviewed, expired, steps, displaced } = track;
  const resumed = displaced.findLast(
    (course) =>
      course.stay !== to && course.stay.branch === to.branch && isSameVersion(versionOf(course), version),
  );
  if (!resumed && author.kind !== "write") return false;
  track.displaced = [
    ...displaced.filter((course) => course !== resumed),
    { origin, reviewed, expired, steps: [...steps], stay: from },
  ].slice(-MAX_DISPLACED);
  if (resumed) Object.assign(track, resumed);
  return resumed !== undefined;
}

function placed(path: string, entry: Entry | PathState | undefined): Version {
  return isContent(entry) ? { path, entry } : null;
}

/**
 * Follows files that come back under a name that they once had, as when a rename is undone. No comparison of contents
 * can: the file may have been rewritten or deleted under its new name. Gives the rest of the moment's changes.
 */
function followBack(tracks: Map<string, Track>, moment: Moment): Change[] {
  const arrivals = new Map(moment.changes.flatMap((change) => (change.after ? [[change.path, change]] : [])));
  const free = [...arrivals.values()].flatMap(({ kind, path }) => (kind === "modified" ? [] : path));
  if (free.length === 0) return moment.changes;
  const changed = new Set(moment.changes.flatMap(({ path, from = path }) => [path, from]));
  const formerly = new Map<string, Track[]>();
  for (const track of tracks.values())
    for (const name of track.names)
      if (name !== track.path && !formerly.get(name)?.push(track)) formerly.set(name, [track]);

  const [left, reached, moved] = [new Set<string>(), new Set<string>(), new Set<Track>()];
  // A file that moves frees its name for another, so this list grows.
  for (const path of free) {
    const change = arrivals.get(path);
    if (!change || tracks.has(path)) continue;
    const author = authorOf(change, moment);
    const mayMove = (each: Track): boolean =>
      !moved.has(each) &&
      (versionOf(each) ? author.kind === "write" && changed.has(each.path) : !changed.has(each.path));
    const candidates = formerly.get(path)?.filter(mayMove) ?? [];
    const track = candidates.find((each) => each.path === change.from) ?? candidates[0];
    if (!track) continue;
    addStep(track, { author, version: placed(path, change.after), path, checkpoint: moment.checkpoint?.id });
    free.push(track.path);
    left.add(track.path);
    reached.add(path);
    moved.add(track);
    move(tracks, track, path);
  }
  return moment.changes.flatMap((change): Change[] => {
    const { path, from = path, before, after, actor } = change;
    if (!left.has(from) && !reached.has(path)) return [change];
    return [
      ...(before && !left.has(from) && !reached.has(from)
        ? [{ path: from, kind: "deleted" as const, before, actor }]
        : []),
      ...(after && !reached.has(path) ? [{ path, kind: "added" as const, after, actor }] : []),
    ];
  });
}

function move(tracks: Map<string, Track>, track: Track, path: string): void {
  tracks.delete(track.path);
  tracks.set(path, Object.assign(track, { path }));
  track.names.add(path);
}

function authorOf({ actor }: Change, { isWrite }: Moment): Author {
  if (isWrite || actor?.kind === "git") return { kind: "write" };
  return actor?.kind === "agent" ? { kind: "agent", turn: actor.turn } : { kind: "user" };
}

function addChange(tracks: Map<string, Track>, change: Change, moment: Moment, stays: [Stay, Stay]): void {
  const { path, from = path, actor, before, after } = change;
  const author = authorOf(change, moment);
  if (from !== path && !mayTakeName(tracks.get(from), tracks.get(path), author, change)) {
    addChange(tracks, { path: from, kind: "deleted", before, actor }, moment, stays);
    return addChange(tracks, { path, kind: "added", after, actor }, moment, stays);
  }
  const origin = placed(from, before);
  const track =
    tracks.get(from) ??
    (author.kind === "agent" && {
      path: from,
      names: new Set([from]),
      origin,
      steps: [],
      elsewhere: [],
      displaced: [],
    });
  if (!track) return;
  catchUp(track, origin);
  const version = placed(path, after);
  if (author.kind === "agent" || !resumeOnBranch(track, { author, version }, stays))
    addStep(track, { author, version, path, checkpoint: moment.checkpoint?.id });
  move(tracks, track, path);
}

/** Two files cannot be followed under one name. Says whether the deleted one that had it is given up for the one that moves there. */
function mayTakeName(
  mover: Track | undefined,
  holder: Track | undefined,
  author: Author,
  { hash }: Change,
): boolean {
  if (!holder || mover?.names.has(holder.path)) return true;
  // A write may be bringing that very file back, and so may the user.
  if (author.kind === "write") return false;
  const versions = [holder.origin, ...holder.steps.map(({ version }) => version)];
  if (author.kind === "user") return !!mover && !versions.some((version) => version?.entry.hash === hash);
  // An agent's deletion may still wait.
  const last = holder.steps.findLast((step) => "author" in step);
  return last !== undefined && !isAgents(last);
}

function addStep(track: Track, step: ChangeStep): void {
  const { steps } = track;
  if (isSameVersion(versionOf(track), step.version)) return;
  // The user's deletion is their own, even of a file that an agent had deleted before.
  if (step.author.kind === "user" && !step.version) return void steps.push(step);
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
