// Keeps the ledger in step with the journal. Every append and every replacement of the journal goes through here.
import { readFileIfPresent, unlinkIfPresent, withFile, writeAt } from "../../model/file-system";
import type { StoreParts } from "../directory/damage-notes";
import { readDisposable, writeDisposable } from "../disk/whole-files";
import { checksumOf } from "../encoding/hashing";
import { parseStored } from "../encoding/stored-json";
import type { PackLengths } from "../packs/pack-set";
import { NO_WRITES } from "./folder-writes";
import { Journal } from "./journal";
import { Ledger, ledgerShape } from "./ledger";
import type { JournalEvent, JournalRecord } from "./records";

/** Opening a store replays at most about this many records. */
const LEDGER_INTERVAL = 32;
const SEQ_BYTES = 6;

/** All but `catchUp` need the store's lock. */
export class CommitLog {
  readonly journal: Journal;
  ledger = new Ledger();
  private savedAt = 0;
  /**
   * The number of the last synced record, from a file of its own. Without it, a damaged last record would look like a
   * torn one, which is harmless. The file is not synced, so it can be behind, and never ahead.
   */
  private acknowledged = 0;

  constructor(private readonly store: StoreParts) {
    this.journal = new Journal(store.fs, store.pathOf("journal"));
  }

  /** Acknowledged records that are missing from the end of the journal. The next commit makes them a gap. */
  get lostAtEnd(): number {
    return Math.max(0, this.acknowledged - this.ledger.position.seq);
  }

  /** Applies what other processes have committed, and opens the packs that it names. */
  catchUp(mayRetry = true): void {
    const { journal, store } = this;
    // If the journal's end was missing, we dropped the undo stacks. It may be back now, so load them again.
    const wasCut = this.lostAtEnd > 0;
    // A writer extends the journal before this file, so reading in the other order never shows a false loss.
    this.acknowledged = decodeSeq(readFileIfPresent(store.fs, store.pathOf("acknowledged")));
    const isHeld = journal.holds(this.ledger.position);
    if (!isHeld) store.packs.forget();
    if (!isHeld || wasCut || this.ledger.position.seq === 0) this.loadLedger();
    const { ledger } = this;
    const start = ledger.position;
    // Read on while a pack is missing: a compaction may have dropped it since we read the journal.
    for (let seq = -1; seq !== ledger.position.seq;) {
      ({ seq } = ledger.position);
      for (const entry of journal.after(ledger.position)) ledger.advance(entry);
      if (store.packs.follow(ledger.packs)) break;
    }
    // A purge or a compaction may have replaced the journal while it was being read.
    const hasMoved = ledger.position !== start || this.lostAtEnd > 0;
    if (hasMoved && !(journal.holds(start) && journal.holds(ledger.position)) && mayRetry) {
      this.ledger = new Ledger();
      return this.catchUp(false);
    }
    // A lost record may have begun, ended or reversed a write.
    if (this.lostAtEnd > 0) ledger.writes = NO_WRITES;
  }

  /** The commit point. `grown` has the new lengths of the packs, which the caller has synced. */
  append(events: JournalEvent[], grown: PackLengths): void {
    const { ledger } = this;
    // A repair states every pack's length again, since the lost records may have been the only ones to give it.
    const packs = events.some(({ kind }) => kind === "repair") ? { ...ledger.packs, ...grown } : grown;
    const record = { seq: ledger.position.seq + this.lostAtEnd + 1, packs, events };
    ledger.advance({ record, position: this.journal.append(record) });
    this.acknowledge(record.seq);
  }

  /** The rename is the commit, and the old journal is whole until then. */
  replace(records: readonly JournalRecord[], assertLocked: () => void): void {
    const seq = records.at(-1)?.seq ?? 0;
    this.removeSavedLedger();
    // If the rest fails, the ledger in memory may describe the old journal. This stops it from being saved.
    this.savedAt = seq;
    assertLocked();
    this.journal.replace(records);
    this.acknowledge(seq);
    this.catchUp();
    this.savedAt = 0;
  }

  /** Throws the ledger away, and reads the whole journal again. */
  rebuildLedger(): void {
    this.removeSavedLedger();
    this.ledger = new Ledger();
    this.catchUp();
  }

  saveLedgerIfDue(): void {
    const { ledger, store } = this;
    if (this.lostAtEnd > 0 || ledger.position.seq - this.savedAt < LEDGER_INTERVAL) return;
    writeDisposable(store.fs, store.pathOf("ledger"), Buffer.from(JSON.stringify(ledger)));
    this.savedAt = ledger.position.seq;
  }

  private loadLedger(): void {
    const bytes = readDisposable(this.store.fs, this.store.pathOf("ledger"));
    const saved = bytes && parseStored(bytes, ledgerShape);
    this.ledger = new Ledger();
    if (saved && this.journal.holds(saved.position)) Object.assign(this.ledger, saved);
    this.savedAt = this.ledger.position.seq;
  }

  private removeSavedLedger(): void {
    unlinkIfPresent(this.store.fs, this.store.pathOf("ledger"));
  }

  private acknowledge(seq: number): void {
    const { fs } = this.store;
    const path = this.store.pathOf("acknowledged");
    this.store.attempt("note the commit", () =>
      withFile(fs, path, fs.lstat(path) ? "update" : "create", (file) =>
        writeAt(fs, file, 0, encodeSeq(seq)),
      ),
    );
  }
}

function encodeSeq(seq: number): Buffer {
  const number = Buffer.alloc(SEQ_BYTES);
  number.writeUIntBE(seq, 0, SEQ_BYTES);
  return Buffer.concat([number, checksumOf(8, number)]);
}

/** 0 if the file is missing or torn. */
function decodeSeq(bytes: Buffer | undefined): number {
  const seq = bytes && bytes.length >= SEQ_BYTES ? bytes.readUIntBE(0, SEQ_BYTES) : 0;
  return bytes?.subarray(0, encodeSeq(seq).length).equals(encodeSeq(seq)) ? seq : 0;
}
