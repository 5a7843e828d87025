import type { Activity } from "../../model/activity";
import { CHECKPOINT_TYPES } from "../../model/checkpoint";
import { CheckpointError } from "../../model/errors";
import { GRAPH_PREFIX } from "../../model/graph";
import { advise } from "../../model/remedy";
import { nameSome, plural } from "../../model/wording";
import { decidingCheck } from "../../model/workflow";
import type { CatalogEntry, CatalogQueries, Lineage } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import type { Engine } from "../engine";
import { branchLine, isOnLine, currentLine } from "./branch-line";
import { folderAt } from "./folder-at";
import { presenter, shortIdOf } from "./present";
import { readTime } from "./typed-time";

const MAX_CANDIDATES = 5;
const TURN_ID = /^turn_[0-9a-f]+$/;
const SEE_LIST = advise`Use ${{ kind: "listCheckpoints" }} to see the ids and labels.`;

export async function findCheckpoint(engine: Engine, ref: string, activity: Activity): Promise<CatalogEntry> {
  return resolveRef(engine, await engine.catalog.current(activity), ref);
}

/** An id, a unique prefix of one, a label, a turn's id, a thread's name, `latest`, `passing`, `phase:NAME` or `@TIME`, and any of them with `~N`. */
export function resolveRef(engine: Engine, catalog: CatalogQueries, ref: string): CatalogEntry {
  const direct = resolveName(engine, catalog, ref);
  if (direct) return direct;

  const [, name = ref, steps = "0"] = /^(.+)~(\d*)$/s.exec(ref) ?? [];
  let entry = name === ref ? undefined : resolveName(engine, catalog, name);
  entry ??= soleMatch(engine, catalog, name, labelledByPrompt(engine, catalog, name));
  if (name.startsWith("@")) entry ??= folderAt(engine, catalog, readTime(name.slice(1)));
  if (!entry) throw unknownRef(engine, catalog, name);
  for (let walked = 0; walked < Number(steps || 1); walked++) {
    const previous = catalog.previous(entry);
    if (!previous) {
      throw new CheckpointError(
        "UNKNOWN_REF",
        `"${ref}" goes too far back: "${name}" has ${plural(walked, "checkpoint")} before it.`,
        SEE_LIST,
      );
    }
    entry = previous;
  }
  return entry;
}

function resolveName(engine: Engine, catalog: CatalogQueries, name: string): CatalogEntry | undefined {
  const { history } = engine.store;
  const headOf = (thread: string): CatalogEntry | undefined => {
    const { head } = history.thread(thread);
    return head ? catalog.byId(head.id) : undefined;
  };
  if (name.toLowerCase() === "latest") return headOf(history.currentThread);

  const line = (): Lineage => catalog.lineageOf(history.head?.id);
  const checked =
    name.toLowerCase() === "passing" ? checkedOnBranch(catalog, line(), currentLine(engine, catalog)) : [];
  const { passing } = lastPassing(checked);
  if (passing) return passing;

  const phase = /^phase:\s*(.+)$/is.exec(name)?.[1];
  // A safety checkpoint holds what someone wanted to get away from.
  const types = CHECKPOINT_TYPES.filter((type) => type !== "safety");
  const [inPhase] = phase ? catalog.find({ lineage: line(), phase, types, limit: 1 }) : [];
  if (inPhase) return inPhase;

  const turns = TURN_ID.test(name) ? catalog.turns.like(name) : [];
  if (turns.length > 0)
    return soleMatch(
      engine,
      catalog,
      name,
      turns.flatMap((turn) => catalog.find({ turn, limit: 1 })),
    );

  const digits = /^(?:chk_([0-9a-f]+)|([0-9a-f]{4,}))$/.exec(name.toLowerCase());
  const limit = MAX_CANDIDATES + 1;
  const byId = digits ? catalog.find({ idPrefix: `chk_${digits[1] ?? digits[2]}`, limit }) : [];
  if (byId[0]?.id === name) return byId[0];

  const own = [...byId, ...catalog.find({ label: name, outside: GRAPH_PREFIX, limit }), headOf(name)].filter(
    (entry) => entry !== undefined,
  );
  // A graph's steps are labelled by its nodes, which must not take a name from the user.
  const matches = own.length > 0 ? own : catalog.find({ label: name, limit });
  return soleMatch(engine, catalog, name, matches);
}

/** The label of a turn's first or last checkpoint is made from its prompt, and so is not in the catalog. */
function labelledByPrompt(engine: Engine, catalog: CatalogQueries, label: string): CatalogEntry[] {
  // The label has the prompt's words, though not its line breaks.
  const words = label.replace(/^Before: |…$/g, "").split(" ");
  const search = words.reduce((longest, word) => (word.length > longest.length ? word : longest));
  const present = presenter(engine);
  return catalog
    .find({ search, types: ["step"] })
    .filter((entry) => entry.turn && entry.label === null && present(entry).label === label);
}

function soleMatch(
  engine: Engine,
  catalog: CatalogQueries,
  name: string,
  matches: CatalogEntry[],
): CatalogEntry | undefined {
  const candidates = [...new Set(matches.map(({ id }) => id))];
  if (candidates.length <= 1) return matches[0];
  const shown = candidates.slice(0, MAX_CANDIDATES).map((id) => shortIdOf(engine, id, catalog));
  throw new CheckpointError(
    "AMBIGUOUS_REF",
    `"${name}" matches more than one checkpoint: ${shown.join(", ")}${candidates.length > shown.length ? " and others" : ""}.`,
    "Use one of those ids.",
  );
}

/** An agent session by its id, or a unique prefix of it. */
export function resolveSession(sessions: readonly string[], typed: string): string | undefined {
  const like = [...new Set(sessions)].filter((session) => session.startsWith(typed));
  const [session, rival] = like.includes(typed) ? [typed] : like;
  if (rival)
    throw new CheckpointError(
      "AMBIGUOUS_REF",
      `"${typed}" starts more than one session's id: ${nameSome(like)}.`,
      "Give more of it.",
    );
  return session;
}

/** Newest first. What passed on another branch says nothing of this one's work. */
export function checkedOnBranch(
  catalog: CatalogQueries,
  lineage: Lineage,
  line = branchLine(catalog, lineage),
): CatalogEntry[] {
  return catalog.find({ lineage, hasCheck: true }).filter((entry) => isOnLine(line, entry));
}

/** `checked` is newest first. A pass does not count if the same files have failed since, under another checkpoint. */
export function lastPassing(checked: Iterable<CatalogEntry>): {
  passing?: CatalogEntry;
  firstFailure?: CatalogEntry;
} {
  const failedTrees = new Set<CatalogEntry["tree"]>();
  let firstFailure: CatalogEntry | undefined;
  for (const entry of checked) {
    const result = decidingCheck(entry.checks ?? [])?.result;
    if (result === "passed" && !failedTrees.has(entry.tree)) return { passing: entry, firstFailure };
    if (result !== "failed") continue;
    failedTrees.add(entry.tree);
    firstFailure = entry;
  }
  return {};
}

function unknownRef(engine: Engine, catalog: CatalogQueries, name: string): CheckpointError {
  const { store } = engine;
  if (catalog.byId(name)?.deleted)
    return new CheckpointError("UNKNOWN_REF", `Checkpoint ${name} was deleted.`, SEE_LIST);
  if (name.toLowerCase() === "passing") {
    return new CheckpointError(
      "UNKNOWN_REF",
      "No checkpoint has a passing check.",
      advise`Run the tests with ${{ kind: "runCheck" }}, or in the editor's terminal.`,
    );
  }
  if (store.history.threads.every(({ head }) => !head)) {
    return new CheckpointError(
      "UNKNOWN_REF",
      `No checkpoint matches "${name}": this folder has none yet.`,
      advise`Run ${{ kind: "save" }} to take one.`,
    );
  }
  const [onBranch] = name
    ? catalog.find({ branch: name, lineage: catalog.lineageOf(store.history.head?.id), limit: 1 })
    : [];
  if (onBranch) {
    return new CheckpointError(
      "UNKNOWN_REF",
      `No checkpoint matches "${name}", which is a git branch.`,
      `Use ${shortIdOf(engine, onBranch.id, catalog)} for the newest checkpoint on that branch.`,
    );
  }
  return new CheckpointError("UNKNOWN_REF", `No checkpoint matches "${name}".`, SEE_LIST);
}

/** Restoring such a step would report work that was not done, and a fork of it would have no files. */
export function requireFilesOfStep({ graph, tree }: CheckpointRecord): void {
  if (!graph || tree !== null) return;
  throw new CheckpointError(
    "NOTHING_TO_DO",
    "That step of a graph was saved without files.",
    "Choose another checkpoint. Steps have files unless the saver's `files` is false.",
  );
}
