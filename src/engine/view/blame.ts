// The checkpoint, actor and prompt that wrote each line of a file.
import { decodeUnlessBinary } from "../../history/file-diff";
import { traceInto, traceOfAll } from "../../history/line-trace";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { BlameLine } from "../../model/travel";
import { isContent, type Hash } from "../../model/tree";
import { formatBytes, SKIP_WORDS, titleOf } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import { readState } from "../../store/objects/state-objects";
import { treesOf } from "../../store/journal/records";
import { StoredTrees } from "../../store/objects/stored-trees";
import { markGit, stashOfMark } from "../../workspace/git/activity";
import { openLiveFile } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { currentGit } from "../lookup/current-git";
import { presenter } from "../lookup/present";
import { newPromptOf } from "../lookup/turn-record";
import { linesOf } from "./file-steps";
import { writersOf, type Writer } from "./line-writers";

export type Origin = Omit<BlameLine, "line" | "text">;

const UNKNOWN: Origin = {
  checkpoint: null,
  shortId: null,
  title: null,
  createdAt: null,
  actor: { kind: "unknown" },
  prompt: null,
  isNew: false,
};
const NEW: Origin = { ...UNKNOWN, isNew: true };

export async function blame(
  engine: Engine,
  { path, text }: ParsedInputOf<"blame">,
  activity: Activity,
): Promise<BlameLine[]> {
  const lines = linesOf(text ?? liveText(engine, path));
  const saved = await savedOrigins(engine, path, activity, hasGitMoved(engine) ? lines : undefined);
  const origins = new Map<number, Origin | undefined>();
  for (const [line, asked] of traceInto(traceOfAll(lines), saved.lines).kept.open)
    for (const each of asked) origins.set(each, saved.origins[line]);
  return lines.map((each, index) => ({
    line: index + 1,
    text: each,
    ...(origins.get(index) ?? NEW),
  }));
}

/** Git may then have brought back lines that the newest checkpoint lacks, and an earlier one has. */
export function hasGitMoved(engine: Engine): boolean {
  const saved = engine.store.history.head;
  if (!saved || saved.git.head === null) return false;
  const { branch, head } = currentGit(engine);
  if (head === null) return false;
  if (branch !== saved.git.branch || head !== saved.git.head) return true;
  return stashOfMark(markGit(engine.git, engine.folder) ?? undefined) !== stashOfMark(saved.gitActivity.mark);
}

/** Of the file as the newest checkpoint has it, or of the `live` lines. */
export async function savedOrigins(
  engine: Engine,
  path: string,
  activity: Activity,
  live?: string[],
): Promise<{ lines: string[]; origins: Origin[] }> {
  const version = savedVersion(engine, path);
  const { lines, writers, unsaved } = await writersOf(engine, { path, version, live }, activity);
  const catalog = await engine.catalog.current(activity);
  const origins = new Map<Writer | undefined, Origin>();
  for (const writer of new Set(writers)) if (writer) origins.set(writer, originOf(engine, catalog, writer));
  return {
    lines,
    origins: writers.map((writer, at) => origins.get(writer) ?? (unsaved.has(at) ? NEW : UNKNOWN)),
  };
}

/** Null if the newest checkpoint has no content for the path. */
export function savedVersion({ store }: Engine, path: string): Hash | null {
  const saved = lookUp(new StoredTrees(store.scratch()), treesOf(store.history.head).full, path);
  if (saved?.kind === "skipped")
    throw new CheckpointError(
      "PATH_SKIPPED",
      `${path} is not captured (${SKIP_WORDS[saved.reason]}), so it has no history.`,
      "Include it to give it one.",
    );
  return isContent(saved) && store.objects.holds(saved.hash) ? saved.hash : null;
}

function originOf(engine: Engine, catalog: CatalogQueries, { id: writtenIn, actor }: Writer): Origin {
  const { objects } = engine.store;
  const entry = catalog.byId(writtenIn);
  if (!entry) return UNKNOWN;
  const checkpoint = presenter(engine, catalog)(entry);
  let prompt =
    actor.kind === "unknown" && entry.turn === undefined && entry.parent !== null
      ? newPromptOf(engine.store, catalog, entry)
      : null;
  if (actor.kind === "agent") {
    // An interrupted turn's changes are saved after its session has moved on to another prompt.
    const [inTurn = entry] = catalog.find({ turn: actor.turn, limit: 1 });
    const contexts =
      inTurn.turn?.session === actor.session && inTurn.turn.id !== actor.turn
        ? []
        : readState(objects, inTurn.state).agents;
    prompt = contexts.find(({ session }) => session === actor.session)?.prompt ?? null;
  }
  const { id, shortId, createdAt } = checkpoint;
  return { checkpoint: id, shortId, title: titleOf(checkpoint), createdAt, actor, prompt, isNew: false };
}

export function liveText({ fs, folder }: Engine, path: string): string {
  const file = openLiveFile(fs, folder, path);
  if (!file)
    throw new CheckpointError(
      "UNKNOWN_PATH",
      `There is no file "${path}" in the folder.`,
      "Check the path and its letter case.",
    );
  const text = file.size > MAX_DIFF_BYTES ? undefined : decodeUnlessBinary(file.read())?.text;
  if (text !== undefined) return text;
  const why = file.size > MAX_DIFF_BYTES ? `is over ${formatBytes(MAX_DIFF_BYTES)}` : "is not text";
  throw new CheckpointError(
    "INVALID_INPUT",
    `${path} ${why}, so its lines cannot be followed.`,
    advise`${{ kind: "fileHistory", path }} lists the checkpoints that changed it.`,
  );
}
