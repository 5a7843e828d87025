// All that can refuse an import or a pull happens here, before the store is touched.
import type { Activity } from "../../model/activity";
import { INCOMING_LIMITS as LIMITS, pastLimit } from "../../model/incoming";
import { treeOf, type Hash } from "../../model/tree";
import { formatCount } from "../../model/wording";
import type { CatalogQueries } from "../../store/catalog/queries";
import { hashOf } from "../../store/encoding/hashing";
import type { CheckpointRecord } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { decodeTree } from "../../store/encoding/tree-codec";
import { MAX_FILES_LISTED_FIRST } from "../record/draft";
import type { Engine } from "../engine";
import { ContentCheck } from "../lookup/content-check";
import { knownDamage } from "../lookup/known-damage";
import { blamingSender, ChangeScales, type Source } from "./source";
import { ObjectCheck, type Checked } from "./object-check";
import { ancestorsNamedBy, type SentCheckpoint } from "./sent-checkpoint";

/** An incoming checkpoint, with the ids that it and its parent have here. */
export interface Incoming {
  sent: SentCheckpoint;
  parent: { id: string; tree: Hash | null } | undefined;
  isKnown: boolean;
  /** It is here already, and this copy may have what ours lacks. */
  mayAdd: boolean;
  /** It is here already and damaged, so this copy may mend it. */
  isDamaged: boolean;
}

export interface Examined {
  source: Source;
  checkpoints: (Incoming & Checked)[];
  withheldPaths: string[];
  /** Those of them whose hash is named, as the first release did. */
  absentPaths: string[];
  /** What was found in the store is there only until this changes. */
  droppedPacks: number;
}

/**
 * With `revives`, one that was removed here comes back. Its id is a tombstone's, so it gets another, which follows
 * from the first. Otherwise it is left out. With `revives` too, each that is here is read to see whether it is damaged.
 * Otherwise only those that are known to be.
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
  const taken = new Map<string, Incoming["parent"]>();
  const find = (id: string): Incoming["parent"] => here.get(id) ?? livingAt(catalog, id);
  const damaged = await damagedParents(engine, ordered, activity);
  const [check, suspects] = [new ContentCheck(engine.store, activity), new Set(knownDamage(engine.store))];
  const incoming: Incoming[] = [];
  for (const sent of ordered) {
    let { id } = sent;
    while (revives && catalog.isDeleted(id)) id = `chk_${hashOf(id).slice(0, 32)}`;
    const known = catalog.byId(id);
    if (known?.deleted) continue;
    // It came twice: as itself, and as what an earlier import brought back.
    if (taken.has(id)) {
      here.set(sent.id, taken.get(id));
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
    const isDamaged = !!known && (revives || suspects.has(id)) && (await check.damageIn(known)).length > 0;
    const mayAdd = !!known && (isDamaged || damaged.has(id) || mayFillIn(engine, known, sent));
    // A record that is here keeps its own lists.
    const lists = known && {
      unsaved: isDamaged && sent.unsaved === known.unsaved ? sent.unsaved : null,
      actors: isDamaged && sent.actors === known.actors ? sent.actors : undefined,
    };
    incoming.push({
      sent: { ...sent, ...lists, id, merged, merges: merges?.length ? merges : undefined },
      parent,
      isKnown: !!known,
      mayAdd,
      isDamaged,
    });
    const placed = { id, tree: known && !mayAdd ? known.tree : sent.tree };
    here.set(sent.id, placed);
    taken.set(id, placed);
    // One line for all of them, and not a thread for each gap that a prune left.
    if (id !== sent.id) lastRevived.set(sent.thread, placed);
  }
  requireFewThreads(incoming.filter(({ isKnown }) => !isKnown));
  return incoming;
}

function livingAt(catalog: CatalogQueries, id: string): Incoming["parent"] {
  const entry = catalog.byId(id);
  return entry?.deleted ? catalog.previous(entry) : entry;
}

/** The checkpoints that new ones follow, and whose trees cannot be read here. The sender's copies may mend them. */
export async function damagedParents(
  engine: Engine,
  ordered: SentCheckpoint[],
  activity: Activity,
): Promise<Set<string>> {
  const catalog = await engine.catalog.current(activity);
  const verdicts = new Map<Hash, boolean>();
  const isReadable = async (hash: Hash | null | undefined): Promise<boolean> => {
    if (!hash || verdicts.has(hash)) return !hash || verdicts.get(hash) === true;
    if (activity.isDue()) await activity.pause({ stage: "verifying", done: verdicts.size });
    const tree = unlessDamaged(() => decodeTree(engine.store.objects.get(hash)));
    let verdict = tree !== undefined;
    for (const entry of tree?.values() ?? []) if (treeOf(entry)) verdict &&= await isReadable(treeOf(entry));
    verdicts.set(hash, verdict);
    return verdict;
  };
  const damaged = new Set<string>();
  for (const { id, parent } of ordered) {
    const entry = parent === null || catalog.byId(id) ? undefined : livingAt(catalog, parent);
    if (entry && !(await isReadable(entry.tree))) damaged.add(entry.id);
  }
  return damaged;
}

/** What was saved here lacks nothing, so a copy of it that comes back is passed over, whatever it holds. */
function mayFillIn({ store }: Engine, known: CheckpointRecord, sent: SentCheckpoint): boolean {
  if (!known.arrival?.sentAs) return false;
  // With no flag too, since a file stops being private once git tracks it.
  if (known.tree !== sent.tree) return true;
  if (!(sent.extras.prompts || sent.extras.ignored)) return false;
  const differs = known.state !== sent.state || (!known.transcript && !!sent.transcript);
  return differs || store.withheld().bySender.size > 0;
}

export function bringsObjects({ isKnown, mayAdd }: Incoming): boolean {
  return !isKnown || mayAdd;
}

export function examine(
  engine: Engine,
  source: Source,
  incoming: Incoming[],
  { droppedPacks }: { droppedPacks: number },
  activity: Activity,
): Promise<Examined> {
  return blamingSender(async () => {
    const check = new ObjectCheck(engine.store, source, activity);
    const scales = new ChangeScales(check.read);
    const checkpoints: Examined["checkpoints"] = [];
    let allListBytes = 0;
    for (const each of incoming) {
      if (!bringsObjects(each)) {
        checkpoints.push({ ...each, cargo: [], fileCount: 0, skippedCount: 0 });
        continue;
      }
      const [from, to] = [each.parent?.tree ?? undefined, each.sent.tree ?? undefined];
      const checked = await check.checkpoint(each.sent, from);
      const [paths = 0, changes = 0] = [undefined, from].map((base) =>
        scales.weigh(base, to, LIMITS.listBytes),
      );
      if (Math.max(paths, changes) > LIMITS.listBytes) throw pastLimit(`${each.sent.id} has too many paths`);
      const isListed = each.parent !== undefined || checked.fileCount <= MAX_FILES_LISTED_FIRST;
      if (isListed && (allListBytes += changes) > LIMITS.allListBytes)
        throw pastLimit("its checkpoints change too many paths");
      if (to) check.noteWithheldPaths(to);
      checkpoints.push({ ...each, ...checked });
    }
    const [withheldPaths, absentPaths] = [[...check.withheldPaths].sort(), [...check.absentPaths].sort()];
    return { source, checkpoints, withheldPaths, absentPaths, droppedPacks };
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
