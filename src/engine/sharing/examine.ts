// All that can refuse an import or a pull happens here, before the store is touched.
import type { Activity } from "../../model/activity";
import { INCOMING_LIMITS as LIMITS, pastLimit } from "../../model/incoming";
import type { Hash } from "../../model/tree";
import { formatCount } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import { hashOf } from "../../store/hashing";
import { MAX_FILES_LISTED_FIRST } from "../draft";
import type { Engine } from "../engine";
import { ChangeScales } from "./incoming-trees";
import { ObjectCheck, type Checked } from "./object-check";
import { ancestorsNamedBy, type SentCheckpoint } from "./sent-checkpoint";
import { blamingSender, type Source } from "./source";

/** An incoming checkpoint, with the ids that it and its parent have here. */
export interface Incoming {
  sent: SentCheckpoint;
  parent: { id: string; tree: Hash | null } | undefined;
  isKnown: boolean;
}

export interface Delivery {
  source: Source;
  checkpoints: (Incoming & Checked)[];
  withheldPaths: string[];
  /** What was found in the store is there only until this changes. */
  droppedPacks: number;
}

/**
 * With `revives`, one that was removed here comes back. Its id is a tombstone's, so it gets another, which follows
 * from the first. Otherwise it is left out.
 */
export async function relate(
  engine: Engine,
  ordered: SentCheckpoint[],
  { revives }: { revives: boolean },
  activity: Activity,
): Promise<Incoming[]> {
  const catalog = await engine.catalog.current(activity);
  const here = new Map<string, Incoming["parent"]>();
  const lastRevived = new Map<string, Incoming["parent"]>();
  const taken = new Set<string>();
  const find = (id: string): Incoming["parent"] => here.get(id) ?? livingAt(catalog, id);
  const incoming: Incoming[] = [];
  for (const sent of ordered) {
    let { id } = sent;
    while (revives && catalog.isDeleted(id)) id = `chk_${hashOf(id).slice(0, 32)}`;
    const known = catalog.byId(id);
    if (known && (known.deleted || known.tree !== sent.tree || known.state !== sent.state)) continue;
    // It came twice: as itself, and as what an earlier import brought back.
    if (taken.size === taken.add(id).size) {
      here.set(sent.id, { id, tree: sent.tree });
      continue;
    }
    let parent = id === sent.id ? undefined : lastRevived.get(sent.thread);
    for (const ancestor of ancestorsNamedBy(sent)) parent ??= find(ancestor);
    const renamed = (other: string): string[] => {
      const found = here.get(other) ?? catalog.byId(other);
      return found ? [found.id] : [];
    };
    const merges = sent.merges?.flatMap(renamed);
    const [merged] = sent.merged === undefined ? [] : renamed(sent.merged);
    // A record that is here keeps its own lists.
    const lists = known && { unsaved: null, actors: undefined };
    incoming.push({
      sent: { ...sent, ...lists, id, merged, merges: merges?.length ? merges : undefined },
      parent,
      isKnown: !!known,
    });
    here.set(sent.id, { id, tree: sent.tree });
    // One line for all of them, and not a thread for each gap that a prune left.
    if (id !== sent.id) lastRevived.set(sent.thread, { id, tree: sent.tree });
  }
  requireFewThreads(incoming.filter(({ isKnown }) => !isKnown));
  return incoming;
}

function livingAt(catalog: CatalogQueries, id: string): Incoming["parent"] {
  const entry = catalog.byId(id);
  return entry?.deleted ? catalog.previous(entry) : entry;
}

/** One that is here already is looked at only if it may bring what was left out before. */
export function bringsObjects({ store }: Engine, { sent, isKnown }: Incoming): boolean {
  return !isKnown || ((sent.extras.prompts || sent.extras.ignored) && store.withheld().leftOut.size > 0);
}

export function examine(
  engine: Engine,
  source: Source,
  incoming: Incoming[],
  { droppedPacks }: { droppedPacks: number },
  activity: Activity,
): Promise<Delivery> {
  return blamingSender(async () => {
    const check = new ObjectCheck(engine.store, source, activity);
    const scales = new ChangeScales(check.read);
    const checkpoints: Delivery["checkpoints"] = [];
    let allListBytes = 0;
    for (const each of incoming) {
      if (!bringsObjects(engine, each)) {
        checkpoints.push({ ...each, cargo: [], fileCount: 0, skippedCount: 0 });
        continue;
      }
      const [from, to] = [each.parent?.tree ?? undefined, each.sent.tree ?? undefined];
      const checked = await check.checkpoint(each.sent, from);
      const [paths = 0, changes = 0] = [undefined, from].map((base) =>
        scales.weigh(base, to, LIMITS.listBytes),
      );
      if (Math.max(paths, changes) > LIMITS.listBytes) throw pastLimit(`${each.sent.id} has too many paths`);
      const isListed =
        !each.isKnown && (each.parent !== undefined || checked.fileCount <= MAX_FILES_LISTED_FIRST);
      if (isListed && (allListBytes += changes) > LIMITS.allListBytes)
        throw pastLimit("its checkpoints change too many paths");
      if (to) check.noteWithheldPaths(to);
      checkpoints.push({ ...each, ...checked });
    }
    return { source, checkpoints, withheldPaths: [...check.withheldPaths].sort(), droppedPacks };
  });
}

/** Each that does not carry on the line of the one before may start a thread. */
function requireFewThreads(incoming: Incoming[]): void {
  const tips = new Set<string>();
  for (const { sent, parent } of incoming) {
    tips.delete(`${parent?.id} ${sent.thread}`);
    if (tips.add(`${sent.id} ${sent.thread}`).size > LIMITS.threads)
      throw pastLimit(`it has more than ${formatCount(LIMITS.threads)} threads`);
  }
}
