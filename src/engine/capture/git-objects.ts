// Copies the objects that a state of git needs into the store. Those that the state before had are not read again.
import { join, relative, resolve, sep } from "node:path";
import type { Activity } from "../../model/activity";
import type { RepositoryState } from "../../model/git-state";
import { isAtOrUnder, isSafePath } from "../../model/paths";
import type { Hash } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import {
  putGitObjects,
  readGitObjects,
  type StoredGitObject,
  type StoredGitState,
} from "../../store/objects/git-objects";
import { unlessDamaged } from "../../store/objects/object-reader";
import { ObjectWriter, type ObjectSink } from "../../store/objects/object-writer";
import {
  chooseObjects,
  type Budget,
  type ChosenObject,
  type Misfits,
} from "../../workspace/git/choose-objects";
import { exclusionsIn } from "../../workspace/git/excluded-paths";
import { readObjects } from "../../workspace/git/objects";
import { Plumbing } from "../../workspace/git/plumbing";
import type { Engine } from "../engine";

const BATCH_BYTES = 16 * 1024 * 1024;

interface Options {
  budget: Budget;
  /** The lists of the state before. */
  earlier: readonly Hash[];
  misfits: Misfits | undefined;
  /** Damage has been seen, so nothing is taken on trust. */
  isThorough: boolean;
  activity: Activity;
}

export async function storeGitObjects(
  engine: Engine,
  objects: ObjectSink,
  state: RepositoryState,
  { budget, earlier, misfits, isThorough, activity }: Options,
): Promise<Omit<StoredGitState, "repository"> & { misfits: Misfits }> {
  const { git, folder } = engine;
  const writer = objects instanceof ObjectWriter ? objects : undefined;
  const plumbing = new Plumbing(git, resolve(folder, state.workTree));
  const lists = new Map(
    earlier.map((list) => [list, unlessDamaged(() => readGitObjects(objects.reader, list)) ?? []]),
  );
  const before = [...lists.values()].flat().filter(({ hash }) => !isThorough || writer?.has(hash));
  const known = new Map(before.map((object) => [object.id, object]));
  const choice = chooseObjects(plumbing, state, budget, known, misfits);

  const pathOf = ({ path }: ChosenObject): string | undefined => {
    if (path === undefined) return undefined;
    const inFolder = state.workTree
      ? relative(folder, join(plumbing.workTree, path)).replaceAll(sep, "/")
      : path;
    return isSafePath(inFolder) ? inFolder : undefined;
  };
  const isUnwanted = unwantedIn(engine, objects);
  /** The latest version of each path, which the next is stored as a delta on. */
  const bases = new Map(before.map(({ type, path, hash }) => [`${type} ${path}`, hash]));
  const stored: StoredGitObject[] = choice.objects.flatMap(({ id }) => known.get(id) ?? []);
  const gaps = new Set<StoredGitState["gaps"][number]>(choice.isPartial ? ["budget"] : []);
  for (const batch of inBatches(choice.objects.filter(({ id }) => !known.has(id)))) {
    const contents = readObjects((args, input) => plumbing.read(args, { input }), batch);
    for (const object of batch) {
      if (activity.isDue())
        await activity.pause({ stage: "reading", done: stored.length, total: choice.objects.length });
      if (writer?.blocks.isBehind) await writer.blocks.keepUp();
      const { id, type, size, isPushed } = object;
      const [bytes, path] = [contents.get(id), pathOf(object)];
      if (!bytes || (type === "blob" && isUnwanted(path, bytes))) {
        if (!isPushed) gaps.add("excluded");
        continue;
      }
      const hash = objects.put(bytes, bases.get(`${type} ${path}`));
      bases.set(`${type} ${path}`, hash);
      stored.push({ id, type, size, hash, path });
    }
  }
  return {
    objects: putGitObjects(objects, stored, lists),
    pushed: choice.pushed,
    gaps: [...gaps],
    misfits: choice.misfits,
  };
}

/** What the user keeps out of the store, or has had purged, stays out, unless a checkpoint has those bytes anyway. */
function unwantedIn(
  { git, folder, store }: Engine,
  objects: ObjectSink,
): (path: string | undefined, bytes: Buffer) => boolean {
  const isExcluded = exclusionsIn(git, folder);
  const { hasForgotten } = store;
  const forgotten = store.withheld().paths;
  return (path, bytes) => {
    if (hasForgotten && store.isForgotten(hashOf(bytes))) return true;
    if (path === undefined || bytes.length === 0) return false;
    return (
      (isExcluded(path) || forgotten.some((each) => isAtOrUnder(path, each))) &&
      !objects.reader.holds(hashOf(bytes))
    );
  };
}

function* inBatches(all: readonly ChosenObject[]): Generator<ChosenObject[]> {
  let [start, bytes] = [0, 0];
  for (const [at, { size }] of all.entries()) {
    if ((bytes += size) < BATCH_BYTES && at < all.length - 1) continue;
    yield all.slice(start, at + 1);
    [start, bytes] = [at + 1, 0];
  }
}
