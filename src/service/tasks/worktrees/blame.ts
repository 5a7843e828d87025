// Blame for a line that git brought from another worktree, whose turn only that worktree's history has.
import { LRUCache } from "lru-cache";
import type { Engine } from "../../../engine/engine";
import { blame, savedOrigins } from "../../../engine/view/blame";
import { traceIfReturned, type Trace } from "../../../history/line-trace";
import type { Activity } from "../../../model/activity";
import { CheckpointError } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import type { BlameLine } from "../../../model/travel";
import type { StoreLocation } from "../../stores/find-store";
import type { Place } from "../../stores/relink";
import { worktreesOf } from "../../stores/worktrees";

type Saved = Awaited<ReturnType<typeof savedOrigins>>;

interface Others {
  place: Place;
  newEngine: (store: StoreLocation) => Engine;
}

/** Opening another store's catalog costs more than all the rest, and the editor asks at each hover. */
const remembered = new LRUCache<string, Saved>({ max: 64 });

export async function blameAcrossWorktrees(
  engine: Engine,
  input: ParsedInputOf<"blame">,
  activity: Activity,
  others: Others,
): Promise<BlameLine[]> {
  const lines = await blame(engine, input, activity);
  const isOpen = ({ checkpoint, actor }: BlameLine): boolean =>
    checkpoint !== null && (actor.kind === "git" || (actor.kind === "unknown" && !actor.maybe));
  const open: Trace["open"] = new Map(lines.flatMap((line, at) => (isOpen(line) ? [[at, [at]]] : [])));
  const trace = { lines: lines.map(({ text }) => text), open };
  const found: Map<number, Partial<BlameLine>>[] = [];
  for (const { folder, store } of open.size > 0 ? worktreesOf(others.place) : []) {
    const saved =
      store !== undefined &&
      folder !== engine.folder &&
      (await originsIn(store, input.path, activity, others));
    if (!saved) continue;
    const credits = [...traceIfReturned(trace, saved.lines, []).kept.open].flatMap(([line, asked]) => {
      const { actor, prompt, title, createdAt } = saved.origins[line] ?? {};
      const credit = { actor, prompt, title, createdAt, worktree: folder };
      return actor?.kind === "agent" ? asked.map((at) => [at, credit] as const) : [];
    });
    found.push(new Map(credits));
  }
  // Several attempts at one task have lines in common. The one that was merged has the most.
  found.sort((a, b) => b.size - a.size);
  return lines.map((line, at) => ({ ...line, ...found.find((credits) => credits.has(at))?.get(at) }));
}

async function originsIn(
  store: string,
  path: string,
  activity: Activity,
  { place, newEngine }: Others,
): Promise<Saved | undefined> {
  const engine = newEngine({ path: store, exists: true });
  try {
    return await engine.run(async () => {
      const { head, purgedAt, removals, fills } = engine.store.history;
      const key = [store, head?.id, purgedAt, removals, fills, path].join();
      const saved = remembered.get(key) ?? (await savedOrigins(engine, path, activity));
      remembered.set(key, saved);
      return saved;
    }, activity);
  } catch (error) {
    if (!(error instanceof CheckpointError) || error.code === "CANCELLED") throw error;
    if (error.code !== "PATH_SKIPPED")
      place.onNotice(`Blame goes on without the history in ${store}: ${error.message}`);
    return undefined;
  } finally {
    engine.close();
  }
}
