// Blame for a line whose turn only another worktree's history has: git brought it from there, or its file is in there.
import { join, relative, sep } from "node:path";
import { LRUCache } from "lru-cache";
import type { Engine } from "../../../engine/engine";
import { blame, savedOrigins } from "../../../engine/view/blame";
import { traceIfReturned, type Trace } from "../../../history/line-trace";
import type { Activity } from "../../../model/activity";
import { CheckpointError, hasCode } from "../../../model/errors";
import type { ParsedInputOf } from "../../../model/operations";
import { ancestorsOf } from "../../../model/paths";
import type { BlameLine } from "../../../model/travel";
import { isInside } from "../../stores/places";
import { unlessUnusable } from "../../stores/related-stores";
import { worktreesOf } from "../../stores/worktrees";
import type { Folders } from "../side-folder";
import { otherHistories, type Stores } from "./histories";

type Saved = Awaited<ReturnType<typeof savedOrigins>>;

/** Opening another store's catalog costs more than all the rest, and the editor asks at each hover. */
const remembered = new LRUCache<string, Saved>({ max: 64 });

export async function blameAcrossWorktrees(
  engine: Engine,
  input: ParsedInputOf<"blame">,
  activity: Activity,
  host: Stores & Pick<Folders, "open">,
): Promise<BlameLine[]> {
  const nested = worktreeHolding(host, input.path);
  if (nested) {
    const there = host.open(nested.folder);
    const lines = await there
      .call("blame", { ...input, path: nested.path }, activity.options)
      .finally(() => there.close());
    return lines.map((line) => ({ worktree: nested.folder, ...line }));
  }
  const lines = await blame(engine, input, activity);
  const isOpen = ({ checkpoint, actor }: BlameLine): boolean =>
    checkpoint !== null && (actor.kind === "git" || (actor.kind === "unknown" && !actor.maybe));
  const open: Trace["open"] = new Map(lines.flatMap((line, at) => (isOpen(line) ? [[at, [at]]] : [])));
  const trace = { lines: lines.map(({ text }) => text), open };
  const found: Map<number, Partial<BlameLine>>[] = [];
  for (const { folder, use } of open.size > 0 ? otherHistories(host, activity) : []) {
    const saved = await use((other) => originsIn(other, input.path, activity));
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

async function originsIn(engine: Engine, path: string, activity: Activity): Promise<Saved | undefined> {
  const { head, purgedAt, removals, fills } = engine.store.history;
  const key = [engine.store.path, head?.id, purgedAt, removals, fills, path].join();
  try {
    const saved = remembered.get(key) ?? (await savedOrigins(engine, path, activity));
    remembered.set(key, saved);
    return saved;
  } catch (error) {
    if (hasCode(error, "PATH_SKIPPED")) return undefined;
    throw error;
  }
}

/** The worktree inside the folder that a path leads into, and the path from there. */
function worktreeHolding({ place }: Stores, path: string): { folder: string; path: string } | undefined {
  const { fs, folder: own } = place;
  if (!ancestorsOf(path).some((each) => unlessUnusable(() => fs.lstat(join(own, each, ".git")))?.isFile()))
    return undefined;
  const file = join(own, path);
  const folder = worktreesOf(place)
    .map((each) => each.folder)
    .find((each) => each !== own && isInside(each, own) && isInside(file, each));
  return folder === undefined ? undefined : { folder, path: relative(folder, file).replaceAll(sep, "/") };
}

/** For a list of a file's changes, which would be empty for a file of a worktree inside the folder. */
export function ofOwnFile<Input extends { path: string }, Output>(
  handle: (engine: Engine, input: Input, activity: Activity) => Promise<Output>,
): (engine: Engine, input: Input, activity: Activity, host: Stores) => Promise<Output> {
  return (engine, input, activity, host) => {
    const nested = worktreeHolding(host, input.path);
    if (!nested) return handle(engine, input, activity);
    throw new CheckpointError(
      "PATH_SKIPPED",
      `${input.path} is in the worktree ${nested.folder}, which has a history of its own.`,
      "Open that folder, and ask there.",
    );
  };
}
