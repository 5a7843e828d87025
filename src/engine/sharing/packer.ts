// Decides what of each checkpoint leaves the machine. An export, a push and their previews all go through it.
import type { Activity } from "../../model/activity";
import { joinPath } from "../../model/paths";
import type { Extras, Outgoing } from "../../model/sharing";
import { isContent, treeOf, type Hash, type Tree } from "../../model/tree";
import { clip } from "../../model/wording";
import { hashOf } from "../../store/hashing";
import type { ObjectToCopy } from "../../store/object-copy";
import { unlessDamaged } from "../../store/object-reader";
import type { ScratchObjects } from "../../store/object-writer";
import { treeCache } from "../../store/read-memory";
import { frameOfState, lacksWords, readState, wordsOfState } from "../../store/state-objects";
import { changesShape, unsavedShape } from "../../store/stored-json";
import { decodeTree } from "../../store/tree-codec";
import { isGitIgnored, type GitRules } from "../../workspace/rules/git-ignored";
import type { Engine } from "../engine";
import { presenter } from "../present";
import { IgnoredFiles } from "./ignored-files";
import { sentThreadOf, type Chosen } from "./selection";
import { revisionOf, SENT_FORMAT, type SentCheckpoint } from "./sent-checkpoint";

const MAX_PATHS_DESCRIBED = 200;

export class Packer {
  /** The store's, and the lists that are made for the journey. */
  readonly objects: ScratchObjects;
  /** Each object that the packed checkpoints need, in the order met. */
  readonly needs = new Map<Hash, ObjectToCopy>();
  /** What they name and do not bring. */
  readonly withheld = new Set<Hash>();
  private readonly ignored: IgnoredFiles;
  private readonly leftOut: Set<Hash>;
  private readonly leftOutPaths: ReadonlySet<string>;
  private readonly trees = treeCache();
  /** For each directory that was walked, what is withheld beneath it. */
  private readonly walked = new Map<string, readonly Hash[]>();
  private readonly packed: Chosen[] = [];
  private lastTranscript: Hash | undefined;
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
    private readonly activity: Activity,
  ) {
    this.objects = engine.store.scratch();
    const { leftOut, paths } = engine.store.withheld();
    [this.leftOut, this.leftOutPaths] = [new Set(leftOut), new Set(paths)];
    // Every empty file has these bytes.
    this.leftOut.delete(hashOf(""));
    this.ignored = new IgnoredFiles(engine, this.objects.reader);
  }

  /** Gives the checkpoint's document. */
  async pack(record: Chosen): Promise<string> {
    const previous = this.packed.at(-1);
    const withheld = [
      ...(record.tree
        ? await this.directory(record, "", undefined, record.tree, previous?.tree ?? undefined)
        : []),
      ...this.session(record),
    ];
    const { id, type, label, createdAt, parent, earlier, merged, merges, source, pinned, git } = record;
    const { checks, turn, isRebase, isPartial, tree, state, actors, transcript } = record;
    if (actors) this.need({ hash: actors });
    const sent: SentCheckpoint = {
      format: SENT_FORMAT,
      revision: revisionOf(record, this.extras),
      ...{ id, type, label, createdAt, thread: sentThreadOf(record), parent, earlier, merged, merges },
      ...{ source, pinned, git, checks, turn, isRebase, isPartial, tree, state, actors, transcript },
      unsaved: this.unsaved(record),
      withheld: this.list([...new Set(withheld)].sort()),
      extras: { prompts: this.extras.prompts, ignored: this.extras.ignored },
    };
    this.packed.push(record);
    for (const hash of withheld) this.withheld.add(hash);
    await this.pauseIfDue();
    return JSON.stringify({ ...sent, about: this.describe(record) });
  }

  get summary(): Outgoing {
    const { packed, met, extras } = this;
    const newest = packed.slice(-1).map(presenter(this.engine))[0];
    return {
      prompts: extras.prompts,
      ignored: extras.ignored,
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

  private async directory(
    record: Chosen,
    path: string,
    outer: GitRules | undefined,
    hash: Hash,
    base: Hash | undefined,
  ): Promise<readonly Hash[]> {
    const key = [hash, path, outer?.stored.key, outer?.isInsideIgnored, !record.sentAs].join(" ");
    const known = this.walked.get(key);
    if (known) return known;
    await this.pauseIfDue();
    const { reader } = this.objects;
    const [tree, old] = [this.tree(hash), this.tree(base)];
    const rules = this.ignored.rulesIn(outer, path, tree);
    const withheld: Hash[] = [];
    for (const [name, entry] of tree) {
      const [child, was] = [joinPath(path, name), old.get(name)];
      if (entry.kind === "directory")
        for (const each of await this.directory(record, child, rules, entry.hash, treeOf(was)))
          withheld.push(each);
      if (!isContent(entry)) continue;
      const wasLeftOut = this.wasLeftOut(record, entry.hash, child, rules);
      const isAbsent = reader.isWithheld(entry.hash);
      const isPrivate = !isAbsent && (wasLeftOut || isGitIgnored(rules, child));
      if (isPrivate) this.met.ignoredPaths.add(child);
      if (isAbsent || (isPrivate && !this.extras.ignored)) {
        withheld.push(entry.hash);
        continue;
      }
      this.met.paths.add(child);
      if (!this.needs.has(entry.hash)) this.met.bytes += entry.size;
      this.need({ hash: entry.hash, size: entry.size, base: isContent(was) ? was.hash : undefined });
    }
    this.need({ hash, base });
    this.walked.set(key, withheld);
    return withheld;
  }

  /**
   * A sender may name bytes that it does not have, in the hope that we do. A restore or a merge then puts them at the
   * path that it chose, and so into our own checkpoints.
   */
  private wasLeftOut({ sentAs }: Chosen, hash: Hash, path: string, { today }: GitRules): boolean {
    if (!this.leftOut.has(hash)) return false;
    return sentAs !== undefined || (this.leftOutPaths.has(path) && !today.isTracked(path, false));
  }

  /** Gives what is withheld. */
  private session({ state, transcript, sentAs }: Chosen): Hash[] {
    const { reader } = this.objects;
    for (const hash of frameOfState(reader, state)) this.need({ hash });
    const words = wordsOfState(reader, state).flatMap(({ hashes }) => hashes.map((hash) => ({ hash })));
    const withheld: Hash[] = [];
    const sendOrWithhold = (object: ObjectToCopy, met: Set<Hash>, isAbsent: boolean): void => {
      if (!isAbsent) met.add(object.hash);
      if (isAbsent || !this.extras.prompts) withheld.push(object.hash);
      else this.need(object);
    };
    for (const each of words) sendOrWithhold(each, this.met.prompts, lacksWords(reader, each.hash));
    if (transcript) {
      const isAbsent = reader.isWithheld(transcript.hash) || (!!sentAs && this.leftOut.has(transcript.hash));
      sendOrWithhold({ ...transcript, base: this.lastTranscript }, this.met.transcripts, isAbsent);
    }
    this.lastTranscript = transcript?.hash ?? this.lastTranscript;
    return withheld;
  }

  /** Text typed into an ignored file is as private as the file. */
  private unsaved({ unsaved, tree }: Chosen): Hash | null {
    const isIgnored = this.ignored.testFor((hash) => this.tree(hash), tree ?? undefined);
    const texts = this.objects.reader.getList(unsaved, unsavedShape).filter(({ path, untitled }) => {
      const isPrivate = !untitled && isIgnored(path);
      if (isPrivate) this.met.ignoredPaths.add(path);
      return !isPrivate || this.extras.ignored;
    });
    for (const { path } of texts) this.met.unsaved.add(path);
    return this.list(texts);
  }

  /** For those who query a remote. A receiver ignores it. */
  private describe({ state, changes, counts, fileCount }: Chosen): object {
    const { reader } = this.objects;
    const { workflow, agents } = readState(reader, state, { activeOnly: true });
    const short = (text: string | null | undefined): string | null => (text ? clip(text, 500) : null);
    const changed = unlessDamaged(() => reader.getList(changes, changesShape)) ?? [];
    return {
      phase: short(workflow.phase),
      agent: {
        name: short(agents[0]?.name),
        session: short(agents[0]?.session),
        model: short(agents[0]?.model),
        prompt: this.extras.prompts ? short(agents[0]?.prompt) : null,
      },
      fileCount,
      counts,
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

  private need(object: ObjectToCopy): void {
    if (!this.needs.has(object.hash)) this.needs.set(object.hash, object);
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

export async function summarize(
  engine: Engine,
  chosen: Chosen[],
  extras: Extras,
  activity: Activity,
): Promise<Outgoing> {
  const packer = new Packer(engine, extras, activity);
  for (const record of chosen) await packer.pack(record);
  return packer.summary;
}
