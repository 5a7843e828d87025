// Follows each line of a file back to the checkpoint that wrote it.
import { decodeUnlessBinary } from "../../history/file-diff";
import { splitLines, traceInto, type Trace } from "../../history/line-diff";
import { lookUp } from "../../history/tree-walk";
import type { Activity } from "../../model/activity";
import { MAX_DIFF_BYTES } from "../../model/diff-results";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { BlameLine } from "../../model/travel";
import { isContent, type Hash } from "../../model/tree";
import { formatBytes, SKIP_WORDS, titleOf } from "../../model/wording";
import type { CatalogEntry, CatalogQueries, Lineage, PathChange } from "../../store/catalog/queries";
import type { CheckpointRecord } from "../../store/journal/records";
import { readState } from "../../store/objects/state-objects";
import { StoredTrees } from "../../store/objects/stored-trees";
import { openLiveFile } from "../../workspace/live-file";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { lastChangeOf } from "./file-history";
import { actorsIn } from "../lookup/own-changes";

type Origin = Omit<BlameLine, "line" | "text">;

const UNKNOWN: Origin = {
  checkpoint: null,
  shortId: null,
  title: null,
  createdAt: null,
  actor: { kind: "unknown" },
  prompt: null,
  isNew: false,
};

/** Some lines, as the file had them at a checkpoint. */
interface Lead {
  trace: Trace;
  path: string;
  /** That checkpoint and all before it. */
  lineage: Lineage;
  beforeNumber: number;
}

export async function blame(
  engine: Engine,
  { path, text }: ParsedInputOf<"blame">,
  activity: Activity,
): Promise<BlameLine[]> {
  const lines = linesOf(text ?? liveText(engine, path));
  const blamer = new Blamer(engine);
  const { head } = engine.store.history;
  const saved = lookUp(blamer.trees, head?.tree ?? undefined, path);
  if (saved?.kind === "skipped")
    throw new CheckpointError(
      "PATH_SKIPPED",
      `${path} is not captured (${SKIP_WORDS[saved.reason]}), so it has no history.`,
      "Include it to give it one.",
    );

  const all = { lines, open: new Map(lines.map((_, index) => [index, index])) };
  const { kept, written } = traceInto(all, (isContent(saved) && blamer.version(saved.hash)) || []);
  blamer.credit(written, { ...UNKNOWN, isNew: true });
  let catalog = await engine.catalog.current(activity);
  const leads: Lead[] = [
    { trace: kept, path, lineage: catalog.lineageOf(head?.id), beforeNumber: Number.MAX_SAFE_INTEGER },
  ];
  for (let lead = leads.pop(), done = 0; lead; lead = leads.pop(), done++) {
    if (activity.isDue()) {
      await activity.pause({ stage: "reading", done });
      catalog = await engine.catalog.current(activity);
    }
    if (lead.trace.open.size > 0) leads.push(...blamer.follow(catalog, lead));
  }
  return lines.map((each, index) => ({
    line: index + 1,
    text: each,
    ...(blamer.origins.get(index) ?? UNKNOWN),
  }));
}

class Blamer {
  readonly origins = new Map<number, Origin>();
  readonly trees: StoredTrees;

  constructor(private readonly engine: Engine) {
    this.trees = new StoredTrees(engine.store.scratch());
  }

  /** `undefined` when it was removed from the history. What is not text has no lines. */
  version(hash: Hash | null): string[] | undefined {
    const { objects } = this.engine.store;
    if (hash === null) return [];
    if (!objects.holds(hash)) return undefined;
    const bytes = objects.range(hash, 0, MAX_DIFF_BYTES + 1);
    return linesOf((bytes.length <= MAX_DIFF_BYTES && decodeUnlessBinary(bytes)?.text) || "");
  }

  credit({ open }: Trace, origin: Origin): void {
    for (const asked of open.values()) this.origins.set(asked, origin);
  }

  /** Goes one change back. Lines that are dropped on the way stay unknown. */
  follow(catalog: CatalogQueries, lead: Lead): Lead[] {
    const change = lastChangeOf(this.engine, catalog, lead.path, {
      lineage: lead.lineage,
      beforeNumber: lead.beforeNumber,
    });
    if (change?.path !== lead.path) return [];
    const { entry } = change;
    const earlier = { ...lead, path: change.from ?? lead.path, beforeNumber: entry.number };
    const [after, before] = [this.version(change.hash), this.version(change.oldHash)];
    if (!after) return [earlier];
    // They differ only after a gap: a removed version, or a time when the file was skipped.
    const trace = traceInto(lead.trace, after).kept;
    if (!before) return [{ ...earlier, trace }];
    const { kept, written } = traceInto(trace, before);
    const leads = [{ ...earlier, trace: kept }];
    if (entry.deleted) return leads;

    // What a restore or a merge brought was written by someone before it.
    let own = written;
    for (const source of own.open.size > 0 ? sourcesOf(catalog, entry) : []) {
      const there = lookUp(this.trees, source.tree ?? undefined, lead.path);
      const brought = traceInto(own, (isContent(there) && this.version(there.hash)) || []);
      if (brought.kept.open.size > 0)
        leads.push({
          trace: brought.kept,
          path: lead.path,
          lineage: catalog.lineageOf(source.id),
          beforeNumber: source.number + 1,
        });
      own = brought.written;
    }
    if (own.open.size > 0) this.credit(own, this.originOf(catalog, change));
    return leads;
  }

  private originOf(catalog: CatalogQueries, { entry, path }: PathChange): Origin {
    const { objects } = this.engine.store;
    const checkpoint = presenter(this.engine, catalog)(entry);
    const actor =
      actorsIn(this.engine.store, entry).find(({ paths }) => paths.includes(path))?.actor ?? UNKNOWN.actor;
    let prompt =
      actor.kind === "unknown" && entry.turn === undefined && entry.parent !== null
        ? newPromptOf(this.engine, catalog, entry)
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
}

/** An agent without hooks gives its prompt with a save. One that was only carried forward says nothing. */
function newPromptOf({ store }: Engine, catalog: CatalogQueries, entry: CatalogEntry): string | null {
  const promptAt = (record: CheckpointRecord | undefined): string | null =>
    readState(store.objects, record?.state ?? null, { activeOnly: true }).agents[0]?.prompt ?? null;
  const prompt = promptAt(entry);
  return prompt === promptAt(catalog.previous(entry)) ? null : prompt;
}

/** A revert brings back what was there before its source. */
function sourcesOf(catalog: CatalogQueries, entry: CatalogEntry): CatalogEntry[] {
  const source =
    entry.type === "restore" && entry.lineage.source !== null
      ? catalog.byId(entry.lineage.source)
      : undefined;
  return [source, source && catalog.previous(source)].filter(
    (each): each is CatalogEntry => each !== undefined && !each.deleted && each.number < entry.number,
  );
}

function liveText({ fs, folder }: Engine, path: string): string {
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

/** Without endings, so that converting those, or adding a last one, rewrites no line. */
function linesOf(text: string): string[] {
  return splitLines(text).map((line) => line.replace(/\r?\n$/, ""));
}
