// When a restore removes an ignore rule, what the rule covered must not turn into files to save, or to delete.
// The same list keeps an ignored path out of the store when the rule that did so was in a `.checkpointignore`.
import { listSkipped, lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import type { Skipped } from "../../model/checkpoint";
import { baseName, isAtOrUnder, joinPath } from "../../model/paths";
import type { Edit, Hash } from "../../model/tree";
import { readConfig } from "../../store/directory/config-file";
import type { JournalEvent } from "../../store/journal/records";
import { unlessDamaged } from "../../store/objects/object-reader";
import { putJson, type ObjectSink } from "../../store/objects/object-writer";
import { pathsShape } from "../../store/encoding/stored-json";
import { StoredTrees } from "../../store/objects/stored-trees";
import { isRuleFile } from "../../workspace/rules/rule-files";
import type { Scanned, ScannedDirectory } from "../../workspace/scanned";
import type { Engine } from "../engine";

export function readHeldBack(engine: Engine): Set<string> {
  const recorded = engine.store.lostRecords === 0 ? recordedHeldBack(engine) : undefined;
  return new Set(recorded ?? rebuildHeldBack(engine));
}

/** For when the list is damaged, or a lost record may have changed it. The newest tree shows what was held. */
export function rebuildHeldBack(engine: Engine): string[] {
  const { store } = engine;
  const recorded = recordedHeldBack(engine) ?? [];
  const trees = new StoredTrees(store.scratch());
  const root = store.history.recentTree ?? undefined;
  const rebuilt = unlessDamaged(() => [
    ...pathsSkippedAs(listSkipped(trees, root), "held-back"),
    ...recorded.filter((path) => lookUp(trees, root, path)?.kind === "skipped"),
  ]);
  // Capturing them is the safe way to be wrong: whatever is then deleted is in a safety checkpoint.
  if (!rebuilt) engine.options.onNotice("The held-back paths cannot all be told, so some may be captured.");
  return [...new Set(rebuilt ?? recorded)];
}

function recordedHeldBack({ store }: Engine): string[] | undefined {
  return unlessDamaged(() => store.objects.getList(store.history.heldBack, pathsShape));
}

export function putHeldBack({ store }: Engine, objects: ObjectSink, paths: readonly string[]): Hash | null {
  return paths.length === 0 ? null : putJson(objects, [...new Set(paths)].sort(), store.history.heldBack);
}

/** The event that makes these the held-back paths, if they are not already. */
export function holdEvents(engine: Engine, objects: ObjectSink, paths: readonly string[]): JournalEvent[] {
  const hash = putHeldBack(engine, objects, paths);
  return hash === engine.store.history.heldBack ? [] : [{ kind: "hold", paths: hash }];
}

export function pathsSkippedAs(skipped: readonly Skipped[], ...reasons: Skipped["reason"][]): string[] {
  return skipped.filter(({ reason }) => reasons.includes(reason)).map(({ path }) => path);
}

/** What a scan could not look at stays held, or one failed read would let it be saved from then on. */
export function stillHeld(engine: Engine, skipped: readonly Skipped[]): string[] {
  const unreadable = pathsSkippedAs(skipped, "unreadable");
  const before = unreadable.length > 0 ? [...readHeldBack(engine)] : [];
  const unseen = before.filter((path) => unreadable.some((above) => isAtOrUnder(path, above)));
  return [...pathsSkippedAs(skipped, "held-back"), ...unseen];
}

export function changesRules(edits: readonly Edit[]): boolean {
  return edits.some(({ path }) => isRuleFile(baseName(path)));
}

/**
 * After a write: those of the held-back paths, and of the ignored ones that it brought back, that no rule covers any
 * more. Also those of `unkept`, which are ignored paths that were kept out of the store, that would now be kept.
 */
export async function findUncovered(
  engine: Engine,
  { brought, unkept }: { brought: readonly string[]; unkept: readonly string[] },
  activity: Activity,
): Promise<{ uncovered: string[]; unkept: string[] }> {
  const options = {
    ...readConfig(engine.store),
    forced: new Set<string>(),
    heldBack: new Set([...readHeldBack(engine), ...brought]),
    activity,
  };
  const skipped: Skipped[] = [];
  const visit = (path: string, { children }: ScannedDirectory): void => {
    for (const child of children) {
      if (child.kind === "directory") visit(joinPath(path, child.name), child);
      else if (child.kind === "skipped")
        skipped.push({ path: joinPath(path, child.name), reason: child.reason });
    }
  };
  visit("", await engine.scanner.scan(options));
  const uncovered = stillHeld(engine, skipped);
  if (unkept.length === 0 || !options.keepIgnored) return { uncovered, unkept: [] };
  const kept = new Set<string>();
  const note = (path: string, node: Scanned): void => {
    if (node.kind !== "skipped" || node.reason !== "ignored") kept.add(path);
    if (node.kind === "directory") for (const child of node.children) note(joinPath(path, child.name), child);
  };
  for (const [path, node] of await engine.scanner.scanIgnored(options)) note(path, node);
  return { uncovered, unkept: unkept.filter((path) => kept.has(path)) };
}
