// Makes every record of the journal name redacted objects. An object that the history no longer needs may be gone,
// and may have named what is being forgotten, so its hash is erased unread.
import type { Activity } from "../../model/activity";
import type { Change } from "../../model/checkpoint";
import type { Hash } from "../../model/tree";
import type { CatalogEntry } from "../catalog/queries";
import type { Store } from "../store";
import type { CheckpointContents, CheckpointRecord, JournalEvent, WriteRecord } from "../journal/records";
import { ERASED } from "../objects/withheld";
import type { Redaction } from "./redaction";

export class HistoryRewrite {
  /** The hashes that were erased unread. */
  readonly erased = new Set<Hash>();
  private readonly transcripts = new Set<Hash>();

  constructor(private readonly redaction: Redaction) {}

  /** Redacts all that the history needs. `entries` are oldest first, with deleted ones. */
  async prepare(
    store: Store,
    entries: readonly CatalogEntry[],
    workOutChanges: (entry: CatalogEntry) => Change[] | undefined,
    activity: Activity,
  ): Promise<void> {
    const { redaction } = this;
    const keep = async ({ tree, state, unsaved, transcript }: CheckpointRecord): Promise<void> => {
      if (tree) await redaction.tree(tree);
      redaction.state(state);
      redaction.unsaved(unsaved);
      if (transcript) this.transcripts.add(transcript.hash);
    };
    for (const [done, entry] of entries.entries()) {
      if (activity.isDue()) await activity.pause({ stage: "measuring", done, total: entries.length });
      if (entry.addsAll) redaction.hasAppeared = true;
      if (entry.changes && !redaction.changes(entry.changes))
        redaction.replaceChanges(entry.changes, workOutChanges(entry));
      if (!entry.deleted) await keep(entry);
    }
    for (const { head, state } of store.history.threads) {
      if (head) await keep(head);
      if (state) redaction.state(state);
    }
    for (const { edits, state, unsaved } of [
      ...store.writes.undo,
      ...store.writes.redo,
      store.writes.intent,
    ].filter((each) => each !== null)) {
      redaction.edits(edits);
      for (const side of ["before", "after"] as const) {
        redaction.state(state[side]);
        redaction.unsaved(unsaved[side]);
      }
    }
    for (const { writes, transcript, stateBeforeWrite } of store.history.agents.sessions) {
      for (const edits of writes) redaction.edits(edits);
      if (transcript) this.transcripts.add(transcript.hash);
      if (stateBeforeWrite) redaction.state(stateBeforeWrite);
    }
    if (store.writes.lease) await keep(store.writes.lease.safety);
    for (const tree of [store.history.recentTree, store.writes.lease?.tree])
      if (tree) await redaction.tree(tree);
  }

  /** Every kind is listed, so that a new one does not compile until it is known what objects it names. */
  event(event: JournalEvent, withholding: JournalEvent): JournalEvent {
    switch (event.kind) {
      case "checkpoint":
      case "adopt":
      case "graph-step":
      case "recover":
        return { ...event, checkpoint: this.record(event.checkpoint) };
      case "fill":
        return { ...event, contents: this.contents(event.contents) };
      case "fork":
        return { ...event, origin: this.record(event.origin), state: this.state(event.state) };
      case "delete":
        return { ...event, newest: event.newest && this.record(event.newest) };
      case "state":
        return { ...event, state: this.state(event.state) };
      case "lease": {
        const { lease } = event;
        return {
          ...event,
          lease: lease && { ...lease, safety: this.record(lease.safety), tree: this.tree(lease.tree) },
        };
      }
      case "write-begin":
        return { ...event, write: this.write(event.write) };
      case "write-end":
        return { ...event, edits: this.edits(event.edits) };
      case "session": {
        const { writes, transcript, stateBeforeWrite } = event.session;
        const redacted = {
          writes: writes.map((each) => this.edits(each)),
          transcript: transcript && this.keepsTranscript(transcript.hash) ? transcript : null,
          stateBeforeWrite: stateBeforeWrite && this.state(stateBeforeWrite),
        };
        return { ...event, session: { ...event.session, ...redacted } };
      }
      case "touch": {
        // A stamp has the file's size.
        const touches = event.touches.map((touch) =>
          this.redaction.isForgottenPath(touch.path) ? { ...touch, stamp: "" } : touch,
        );
        return { ...event, touches };
      }
      // Each names the purge's own list, which then outlives the loss of the purge's record.
      case "withhold":
        this.erase(event.withheld);
        return withholding;
      case "check":
      case "delete-thread":
      case "drop-pack":
      case "gate":
      case "graph-writes":
      case "handoff":
      case "hold":
      case "label":
      case "pin":
      case "plan":
      case "purged":
      case "remove":
      case "rename-thread":
      case "repair":
      case "write-stop":
        return event;
    }
  }

  private record(record: CheckpointRecord): CheckpointRecord {
    return { ...record, ...this.contents(record), unsaved: this.unsaved(record.unsaved) };
  }

  private contents(record: CheckpointContents): CheckpointContents {
    const { tree, state, changes, counts, transcript, fileCount, skippedCount } = record;
    const { trees, changeLists } = this.redaction;
    const removed = (tree && trees.get(tree)?.removed) || 0;
    const changeList = changes && (changeLists.get(changes) ?? this.erase(changes));
    return {
      counts,
      tree: tree && this.tree(tree),
      state: this.state(state),
      changes: changeList,
      transcript: transcript && this.keepsTranscript(transcript.hash) ? transcript : undefined,
      fileCount: Math.max(0, fileCount - removed),
      skippedCount: skippedCount + removed,
      // What a checkpoint added to the packs gives away the size of what it stored.
      sizeBytes: changeList === changes ? record.sizeBytes : 0,
    };
  }

  private write(write: WriteRecord): WriteRecord {
    const { edits, state, unsaved } = write;
    return {
      ...write,
      edits: this.edits(edits),
      state: { before: this.state(state.before), after: this.state(state.after) },
      unsaved: { before: this.unsaved(unsaved.before), after: this.unsaved(unsaved.after) },
    };
  }

  private tree(hash: Hash): Hash {
    return this.redaction.trees.get(hash)?.hash ?? this.erase(hash);
  }

  private state(hash: Hash): Hash {
    return this.redaction.states.get(hash) ?? this.erase(hash);
  }

  private edits(hash: Hash): Hash {
    return this.redaction.editLists.get(hash) ?? this.erase(hash);
  }

  private unsaved(hash: Hash | null): Hash | null {
    const fresh = hash && this.redaction.unsavedLists.get(hash);
    return hash && fresh === undefined ? this.erase(hash) : (fresh ?? null);
  }

  private keepsTranscript(hash: Hash): boolean {
    const isKept = this.transcripts.has(hash) && !this.redaction.isGone(hash);
    if (!isKept) this.erase(hash);
    return isKept;
  }

  private erase(hash: Hash): Hash {
    if (hash !== ERASED) this.erased.add(hash);
    return ERASED;
  }
}
