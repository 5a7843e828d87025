// Decides what of each checkpoint leaves the machine. An export, a push and their previews all go through it.
// What stays behind is taken out of the trees and the session state, which are then hashed again: a hash that was
// made from a secret, however indirectly, would let its reader test guesses.
import type { Activity } from "../../model/activity";
import { countChanges, type Change } from "../../model/checkpoint";
import { damaged } from "../../model/errors";
import { joinPath } from "../../model/paths";
import { sendsTranscripts, type Extras, type Outgoing } from "../../model/sharing";
import { isContent, treeOf, type Hash, type Tree, type TreeSummary } from "../../model/tree";
import { clip } from "../../model/wording";
import { hashOf } from "../../store/encoding/hashing";
import type { ObjectToCopy } from "../../store/objects/object-copy";
import { unlessDamaged, type StartsRead } from "../../store/objects/object-reader";
import type { ScratchObjects } from "../../store/objects/object-writer";
import { treeCache } from "../../store/packs/read-memory";
import { lacksWords, readState, withoutWords, wordsOfState } from "../../store/objects/state-objects";
import { actorsShape, changesShape, unsavedShape } from "../../store/encoding/stored-json";
import { StoredTrees } from "../../store/objects/stored-trees";
import { decodeTree } from "../../store/encoding/tree-codec";
import type { DirectoryRules } from "../../workspace/rules/private-paths";
import type { Engine } from "../engine";
import { presenter } from "../lookup/present";
import { PrivateFiles, WITHHELD } from "../lookup/private-files";
import type { ActiveSessions } from "./active-sessions";
import { sentThreadOf, type Chosen } from "./selection";
import { revisionOf, SENT_FORMAT, type SentCheckpoint, objectFieldsOf, sentShape } from "./sent-checkpoint";
import { mapReferences, referencesOf, type Reference } from "../../store/encoding/references";
import { partsOf } from "../../store/objects/walk";

const MAX_PATHS_DESCRIBED = 200;

interface PackOptions {
  /** Pruned versions that the receiver holds, and that its trees therefore go on naming. */
  heldThere?: ReadonlySet<Hash>;
  /** Read all that would leave, so that `pack` throws for each checkpoint that is damaged. */
  provesContents?: boolean;
}

export class Packer {
  /** The store's, and the trees, states and lists that are made for the journey. */
  readonly objects: ScratchObjects;
  /** Each object that the packed checkpoints need, in the order met. */
  readonly needs = new Map<Hash, ObjectToCopy>();
  /** The hashes that stay behind: of what is withheld, and of the trees and states that name it. */
  readonly withheld = new Set<Hash>();
  /** The versions that would have left, had they not gone to make room. */
  readonly pruned = new Set<Hash>();
  /** Opened by the first `pack`. */
  private privateFiles!: PrivateFiles;
  private readonly sentTrees: StoredTrees;
  private readonly trees = treeCache();
  /** For each directory that was walked, what leaves in its place, if that differs. */
  private readonly walked = new Map<string, TreeSummary | null>();
  private readonly packed: Chosen[] = [];
  private lastTree: Hash | undefined;
  private lastTranscript: Hash | undefined;
  private readonly logStarts: StartsRead = new Map();
  private readonly met = {
    paths: new Set<string>(),
    ignoredPaths: new Set<string>(),
    unsaved: new Set<string>(),
    prompts: new Set<Hash>(),
    transcripts: new Set<Hash>(),
    bytes: 0,
  };

  constructor(
    private readonly engine: Engine,
    private readonly extras: Extras,
    private readonly sessions: ActiveSessions,
    private readonly activity: Activity,
    private readonly options: PackOptions = {},
  ) {
    this.objects = engine.store.scratch();
    this.sentTrees = new StoredTrees(this.objects);
  }

  /** Gives the checkpoint's document. */
  async pack(record: Chosen): Promise<string> {
    this.privateFiles ??= await PrivateFiles.open(this.engine, this.objects.reader, this.activity);
    const { id, type, label, createdAt, parent, earlier, pinned, git, checks, turn, gitActivity } = record;
    const { merged, merges, ownStart, source, rewinds, isPartial } = record.lineage;
    const whole: SentCheckpoint = {
      format: SENT_FORMAT,
      revision: revisionOf(record, this.extras),
      ...{ id, type, label, createdAt, thread: sentThreadOf(record), parent, earlier, merged, merges },
      ...{ ownStart, source, pinned, git, checks, turn, isRebase: gitActivity.isRebase, isPartial },
      rewinds,
      isEditorSave: record.isEditorSave,
      ...objectFieldsOf(record),
      tree: (this.sendsKept && record.fullTree) || record.tree,
      withheld: null,
      extras: { prompts: this.extras.prompts, ignored: this.extras.ignored },
    };
    const leaving = new Map<string, Hash | null>();
    for (const reference of referencesOf(sentShape, whole))
      leaving.set(`${reference.kind} ${reference.hash}`, await this.object(record, reference));
    const sent = mapReferences(sentShape, whole, {
      replace: ({ kind, hash }) => leaving.get(`${kind} ${hash}`) ?? null,
    });
    this.packed.push(record);
    this.lastTree = sent.tree ?? this.lastTree;
    await this.pauseIfDue();
    return JSON.stringify({ ...sent, about: this.describe(record) });
  }

  get summary(): Outgoing {
    const { packed, met, extras } = this;
    const newest = packed.slice(-1).map(presenter(this.engine))[0];
    return {
      prompts: extras.prompts,
      ignored: extras.ignored,
      ...(extras.onlyIncluded && { onlyIncluded: true }),
      checkpoints: packed.length,
      threads: [...new Set(packed.map(sentThreadOf))].sort(),
      newest: newest
        ? { id: newest.id, label: newest.label, type: newest.type, createdAt: newest.createdAt }
        : null,
      files: met.paths.size,
      bytes: met.bytes,
      unsaved: [...met.unsaved].sort(),
      ignoredPaths: [...met.ignoredPaths].sort(),
      promptCount: met.prompts.size,
      transcriptCount: met.transcripts.size,
      graphSteps: packed.filter(({ graph }) => graph).length,
    };
  }

  /** Gives what leaves in an object's place, or null if nothing does. */
  private async object(record: Chosen, reference: Reference): Promise<Hash | null> {
    const { kind, hash } = reference;
    switch (kind) {
      case "tree":
        return (await this.directory(record, "", undefined, hash, this.lastTree))?.hash ?? hash;
      case "state":
        return this.state(hash);
      case "transcript":
        return this.transcript(record, reference);
      case "unsaved":
        return this.unsaved(record, hash);
      case "actors":
        return this.actors(record, hash);
      default:
        // No rule says which part of it is private.
        throw new TypeError(`An object of the kind "${kind}" cannot be sent.`);
    }
  }

  /** Gives null if the directory leaves as it is. `base` is what left for it in the checkpoint before. */
  private async directory(
    record: Chosen,
    path: string,
    outer: DirectoryRules | undefined,
    hash: Hash,
    base: Hash | undefined,
  ): Promise<TreeSummary | null> {
    const hasArrived = record.arrival?.sentAs !== undefined;
    const key = [hash, path, outer?.stored.key, outer?.exclusions, hasArrived].join(" ");
    const known = this.walked.get(key);
    if (known !== undefined) return known;
    await this.pauseIfDue();
    const [tree, old] = [this.tree(hash), this.tree(base)];
    const rules = this.privateFiles.rulesIn(outer, path, tree);
    const replaced: Tree = new Map();
    for (const [name, entry] of tree) {
      const [child, was] = [joinPath(path, name), old.get(name)];
      if (entry.kind === "directory") {
        const inner = await this.directory(record, child, rules, entry.hash, treeOf(was));
        if (inner) replaced.set(name, { ...entry, ...inner });
      }
      if (!isContent(entry)) continue;
      const absence = this.objects.reader.whyAbsent(entry.hash);
      const isPrivate = this.privateFiles.isPrivate(rules, child, { hash: entry.hash, hasArrived });
      const mayLeave = !isPrivate || this.extras.ignored;
      if (isPrivate && !absence) this.met.ignoredPaths.add(child);
      if (absence === "pruned" && mayLeave) {
        this.pruned.add(entry.hash);
        if (this.options.heldThere?.has(entry.hash)) continue;
      }
      if (absence || !mayLeave) {
        if (!absence) this.withheld.add(entry.hash);
        replaced.set(name, WITHHELD);
        continue;
      }
      this.met.paths.add(child);
      if (!this.needs.has(entry.hash)) this.met.bytes += entry.size;
      this.need({ hash: entry.hash, size: entry.size, base: isContent(was) ? was.hash : undefined });
    }
    const sent = replaced.size > 0 ? this.sentTrees.write(new Map([...tree, ...replaced])) : null;
    if (sent) this.withheld.add(hash);
    this.need({ hash: sent?.hash ?? hash, base });
    this.walked.set(key, sent);
    return sent;
  }

  private async state(state: Hash): Promise<Hash> {
    const { reader } = this.objects;
    const parts = [...partsOf(reader, { kind: "state", hash: state })].filter(
      ({ kind, hash }) => kind !== "words" || !lacksWords(reader, hash),
    );
    const allowed = await this.wordsThatMayLeave(state);
    // Without `prompts`, the summary counts those that stay behind.
    for (const { kind, hash } of parts)
      if (kind === "words" && (allowed.has(hash) || !this.extras.prompts)) this.met.prompts.add(hash);
    const sent = withoutWords(
      this.objects,
      state,
      (hash) => !allowed.has(hash) || !this.met.prompts.has(hash),
    );
    const leaving = new Set([...partsOf(reader, { kind: "state", hash: sent })].map(({ hash }) => hash));
    for (const hash of leaving) this.need({ hash });
    for (const { hash } of parts) if (!leaving.has(hash)) this.withheld.add(hash);
    return sent;
  }

  private async wordsThatMayLeave(state: Hash): Promise<Set<Hash>> {
    const words = new Set<Hash>();
    for (const { session, hashes } of this.extras.prompts ? wordsOfState(this.objects.reader, state) : [])
      if (hashes.length > 0 && (await this.sessions.has(session))) for (const hash of hashes) words.add(hash);
    return words;
  }

  private transcript({ arrival }: Chosen, { hash, size }: Reference): Hash | null {
    const { reader } = this.objects;
    if (reader.isWithheld(hash) || (arrival?.sentAs && reader.withheld().bySender.has(hash))) return null;
    this.met.transcripts.add(hash);
    if (!sendsTranscripts(this.extras)) {
      this.withheld.add(hash);
      return null;
    }
    this.need({ hash, size, base: this.lastTranscript }, this.logStarts);
    this.lastTranscript = hash;
    return hash;
  }

  /** Text typed into a private file is as private as the file. An untitled document is no file of the project. */
  private unsaved({ tree }: Chosen, unsaved: Hash): Hash | null {
    const isPrivateFile = this.privateFiles.testFor((hash) => this.tree(hash), tree ?? undefined);
    const texts = this.objects.reader.getList(unsaved, unsavedShape).filter(({ path, untitled }) => {
      const isPrivate = untitled === true || isPrivateFile(path, "typed");
      if (isPrivate) this.met.ignoredPaths.add(path);
      return !isPrivate || this.extras.ignored;
    });
    for (const { path } of texts) this.met.unsaved.add(path);
    return this.list(texts);
  }

  /** It names only the changes that the receiver will have. */
  private actors(record: Chosen, actors: Hash): Hash | null {
    const hidden = new Set(
      this.changesOf(record).flatMap((change) => (this.mayName(change) ? [] : change.path)),
    );
    if (hidden.size === 0) {
      this.need({ hash: actors });
      return actors;
    }
    const credits = this.objects.reader.getList(actors, actorsShape);
    const left = credits.map(({ actor, paths }) => ({
      actor,
      paths: paths.filter((path) => !hidden.has(path)),
    }));
    return this.list(left.filter(({ paths }) => paths.length > 0));
  }

  private changesOf({ changes }: Chosen): Change[] {
    return unlessDamaged(() => this.objects.reader.getList(changes, changesShape)) ?? [];
  }

  private get sendsKept(): boolean {
    return this.extras.ignored && !this.extras.onlyIncluded;
  }

  private mayName({ ignored }: Change): boolean {
    return !ignored || this.sendsKept;
  }

  /** For those who query a remote. A receiver ignores it. */
  private describe(record: Chosen): object {
    const { state, stats } = record;
    const { reader } = this.objects;
    const { phase, agents } = readState(reader, state, { activeOnly: true });
    const short = (text: string | null | undefined): string | null => (text ? clip(text, 500) : null);
    const changes = this.changesOf(record);
    const changed = changes.filter((change) => this.mayName(change));
    return {
      phase: short(phase),
      agent: {
        name: short(agents[0]?.name),
        session: short(agents[0]?.session),
        model: short(agents[0]?.model),
        prompt: this.extras.prompts ? short(agents[0]?.prompt) : null,
      },
      fileCount: stats.fileCount,
      counts: changed.length < changes.length ? countChanges(changed) : stats.counts,
      changed: changed.slice(0, MAX_PATHS_DESCRIBED).map(({ path }) => short(path)),
    };
  }

  private list(items: readonly unknown[]): Hash | null {
    if (items.length === 0) return null;
    const bytes = Buffer.from(JSON.stringify(items));
    const hash = hashOf(bytes);
    if (!this.needs.has(hash)) this.need({ hash: this.objects.put(bytes) });
    return hash;
  }

  private need(object: ObjectToCopy, starts?: StartsRead): void {
    const { hash, size } = object;
    if (this.needs.has(hash)) return;
    if (this.options.provesContents && !this.objects.reader.isIntact(hash, size, starts))
      throw damaged(`the object ${hash.slice(0, 12)} is missing or corrupt`, { hash });
    this.needs.set(hash, object);
  }

  private tree(hash: Hash | undefined): Tree {
    if (hash === undefined) return new Map();
    const tree = this.trees.get(hash) ?? decodeTree(this.objects.reader.get(hash));
    this.trees.set(hash, tree);
    return tree;
  }

  private async pauseIfDue(): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause({ stage: "measuring", done: this.needs.size });
  }
}
