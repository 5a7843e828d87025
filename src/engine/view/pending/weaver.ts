// Works out a file's weave from its track, and remembers each step on the way.
import { LRUCache } from "lru-cache";
import { withoutCommitted } from "../../../history/review/committed";
import { follow } from "../../../history/review/follow";
import { turnsIn } from "../../../history/review/selection";
import {
  IDS_PER_CHANGE,
  isWhole,
  mapParts,
  NO_FILE,
  settled,
  weaveOf,
  type Choice,
  type Weave,
} from "../../../history/review/weave";
import { MAX_DIFF_BYTES } from "../../../model/diff-results";
import type { ContentEntry, Hash } from "../../../model/tree";
import { hashOf } from "../../../store/encoding/hashing";
import { unlessDamaged } from "../../../store/objects/object-reader";
import { readBlob, type Blob } from "../../../workspace/git/head-moves";
import { blobIds } from "../../../workspace/git/objects";
import type { Engine } from "../../engine";
import { readUnchanged } from "../../lookup/unchanged-file";
import { fromStored } from "./stored-weave";
import { isAgents, versionOf, type CommitStep, type Track, type Version } from "./tracks";

const MAX_REMEMBERED_LINES = 400_000;

interface Memory {
  /** Null stands for a step whose version is no longer stored. */
  weaves: LRUCache<string, { weave: Weave | null; last: Weave }>;
  blobIds: LRUCache<string, string[]>;
}

const memories = new WeakMap<Engine, Memory>();

export class Weaver {
  /** Without the steps whose changes have all been committed. */
  readonly track: Track;
  /** For the track's start and then each step: the same for the same weave. */
  readonly keys: string[];
  private readonly memory: Memory;

  constructor(
    private readonly engine: Engine,
    whole: Track,
  ) {
    this.memory = memories.get(engine) ?? {
      weaves: new LRUCache({
        maxSize: MAX_REMEMBERED_LINES,
        sizeCalculation: ({ last }) => last.body.length + 10,
      }),
      blobIds: new LRUCache({ max: 20_000 }),
    };
    memories.set(engine, this.memory);
    this.track = whole;
    const cut = whole.steps.findLastIndex((step) => "moves" in step && this.takesAll(step));
    const origin = whole.steps[cut]?.version ?? null;
    if (cut >= 0)
      this.track = {
        ...whole,
        origin,
        reviewed: undefined,
        expired: undefined,
        steps: whole.steps.slice(cut + 1),
      };

    const { purgedAt, droppedPacks } = engine.store.history;
    const { reviewed, expired } = this.track;
    let key = hashOf(JSON.stringify([purgedAt, droppedPacks, this.track.origin, reviewed, expired]));
    this.keys = [key];
    for (const step of this.track.steps)
      this.keys.push((key = hashOf(key + JSON.stringify({ ...step, checkpoint: undefined }))));
  }

  /** How many steps lead up to the agents' last change. What others have done since may yet be undone, or credited anew. */
  get agentsSteps(): number {
    return this.track.steps.findLastIndex(isAgents) + 1;
  }

  get hasMarks(): boolean {
    return this.agentsSteps > 0 || this.track.reviewed !== undefined;
  }

  /** After some of the steps. A line has the same id after each. */
  weave(count = this.track.steps.length): Weave {
    const { weaves } = this.memory;
    let done = this.keys.findLastIndex((key, at) => at <= count && weaves.has(key));
    let state = weaves.get(this.keys[done] ?? "");
    while (!state || done < count) {
      const weave = state ? this.after(++done, state) : this.start();
      done = Math.max(done, 0);
      state = { weave, last: weave ?? state?.last ?? NO_FILE };
      weaves.set(this.keys[done] ?? "", state);
    }
    return state.weave ?? NO_FILE;
  }

  /** As if the user had saved this text. */
  withText(text: string): Weave {
    const version = versionOf(this.track);
    if (!version) return this.weave();
    const bytes = Buffer.from(text);
    const typed = { ...version, entry: { ...version.entry, size: bytes.length } };
    const firstId = (this.keys.length + 1) * IDS_PER_CHANGE;
    return follow(
      this.weave(),
      weaveOf(typed, () => bytes, firstId),
      { kind: "user" },
    );
  }

  /** Whether a blob of git's is the file with some of the chosen changes in it. */
  isAfter(isChosen: Choice, id: string): boolean {
    const turns = new Set(turnsIn(this.weave(), isChosen));
    const { steps } = this.track;
    const first = steps.findIndex(
      (step) => "author" in step && step.author.kind === "agent" && turns.has(step.author.turn),
    );
    const versions = [
      ...(first < 0 ? [this.track.origin] : []),
      ...steps.slice(Math.max(0, first)).map(({ version }) => version),
    ];
    return versions.some((version) => version && this.isBlob(version.entry, { id }));
  }

  private start(): Weave | null {
    const { reviewed, expired = [], origin } = this.track;
    const stored = reviewed && fromStored(reviewed, (version) => this.read(version));
    if (!stored) return this.plain(origin, 0);
    return expired.length === 0
      ? stored
      : mapParts(stored, (lines) => settled(lines, (_line, { turn }) => expired.includes(turn)));
  }

  private after(count: number, { weave, last }: { weave: Weave | null; last: Weave }): Weave | null {
    const step = this.track.steps[count - 1];
    if (!step) return weave;
    if ("moves" in step) return weave && this.afterCommit(weave, step);
    const next = this.plain(step.version, count * IDS_PER_CHANGE);
    // Across a version that has gone, nothing says whose the difference is.
    return next && follow(last, next, weave ? step.author : { kind: "write" });
  }

  private plain(version: Version, firstId: number): Weave | null {
    if (!version) return NO_FILE;
    const { hash, size } = version.entry;
    const isLarge = size > MAX_DIFF_BYTES;
    const bytes = isLarge ? undefined : this.read(version.entry);
    const isThere = isLarge
      ? this.isLive(hash) || this.engine.store.objects.holds(hash)
      : bytes !== undefined;
    return isThere ? weaveOf(version, () => bytes ?? Buffer.alloc(0), firstId) : null;
  }

  private isLive(hash: Hash): boolean {
    return versionOf(this.track)?.entry.hash === hash;
  }

  /** `undefined` if it has gone. The folder's own version may be in no checkpoint yet. */
  read({ hash, size }: Pick<ContentEntry, "hash" | "size">): Buffer | undefined {
    const { objects } = this.engine.store;
    const stored = objects.holds(hash) ? unlessDamaged(() => objects.get(hash, size)) : undefined;
    return stored ?? (this.isLive(hash) ? readUnchanged(this.engine, this.track.path, hash) : undefined);
  }

  private isBlob(version: Pick<ContentEntry, "hash" | "size">, { id }: Pick<Blob, "id">): boolean {
    const key = `${version.hash} ${id.length}`;
    let ids = this.memory.blobIds.get(key);
    if (!ids) {
      const bytes = this.read(version);
      this.memory.blobIds.set(key, (ids = bytes ? blobIds(bytes, id.length / 2) : []));
    }
    return ids.includes(id);
  }

  /** Whether git now has the file just as the folder did. Most commits are so, and nothing before them need be read. */
  private takesAll({ moves, version }: CommitStep): boolean {
    const [present, other] = moves.filter(({ to }) => to);
    if (!present?.to) return version === null;
    const isRunnable = (mode: number): boolean => (mode & 0o100) !== 0;
    return (
      !other &&
      version?.path === present.path &&
      (version.entry.kind === "symlink" || isRunnable(version.entry.mode) === isRunnable(present.to.mode)) &&
      this.isBlob(version.entry, present.to)
    );
  }

  private afterCommit(weave: Weave, { moves }: CommitStep): Weave {
    const [older, newer] = (["from", "to"] as const).map((side) => {
      const move = moves.findLast((each) => each[side]);
      const blob = move?.[side];
      if (!blob) return NO_FILE;
      const whole = weave.body.find((line) => line.source && isWhole(line) && this.isBlob(line.source, blob));
      const bytes = whole ? undefined : readBlob(this.engine.git, blob, MAX_DIFF_BYTES);
      const { kind, mode, id } = blob;
      const entry = { kind, mode, hash: whole?.source?.hash ?? id, size: bytes?.length ?? Infinity };
      return weaveOf({ path: move.path, entry }, () => bytes ?? Buffer.alloc(0), 0);
    });
    return older && newer ? withoutCommitted(weave, older, newer) : weave;
  }
}
