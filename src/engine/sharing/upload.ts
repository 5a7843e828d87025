// Puts on a remote the objects that it lacks. Each is a block of its own, so it carries nothing of any other.
import type { Activity } from "../../model/activity";
import type { Hash } from "../../model/tree";
import type { Remote } from "../../remotes/remote";
import type { ObjectToCopy } from "../../store/objects/object-copy";
import type { ObjectReader } from "../../store/objects/object-reader";
import { encodeBlock, encodePieceList, type StoredObject } from "../../store/packs/block";

const BATCH = { bytes: 4 * 1024 * 1024, objects: 2000 };

export class Upload {
  private batch = new Map<Hash, Buffer>();
  private batchBytes = 0;
  /** The next batch is read while this one is on its way. It gives its failure instead of rejecting unheard. */
  private sending: Promise<{ error: unknown } | void> = Promise.resolve();

  constructor(
    private readonly remote: Remote,
    private readonly sent: { objects: number; bytes: number },
    private readonly activity: Activity,
    /** Throws if what was read may no longer be sent. */
    private readonly beforeSending: () => void,
  ) {}

  /**
   * Gives all that the remote must now hold, with the pieces of what is large. `lackingAmong` says which to send,
   * since the remote's word that it has an object is not always enough.
   */
  async send(
    reader: ObjectReader,
    objects: readonly ObjectToCopy[],
    lackingAmong: (hashes: Hash[]) => Promise<Hash[]>,
  ): Promise<Hash[]> {
    const all = new Set<Hash>();
    for (const { hash } of objects) {
      for (const piece of [...reader.piecesOf(hash), hash]) all.add(piece);
      await this.pauseIfDue(0);
    }
    const missing = await lackingAmong([...all]);
    let done = 0;
    for (const hash of reader.inStoredOrder(
      missing.filter((each) => all.has(each)),
      (each) => each,
    )) {
      const block = encodeBlock(new Map([[hash, objectOf(reader, hash)]]));
      this.batch.set(hash, block);
      if ((this.batchBytes += block.length) >= BATCH.bytes || this.batch.size >= BATCH.objects)
        await this.flush();
      await this.pauseIfDue(++done, missing.length);
    }
    await this.flush();
    await this.flush();
    return [...all];
  }

  /** Waits for the batch before, and starts this one. */
  private async flush(): Promise<void> {
    const failure = await this.sending;
    if (failure) throw failure.error;
    this.beforeSending();
    const { batch, batchBytes, sent } = this;
    if (batch.size === 0) return;
    [this.batch, this.batchBytes] = [new Map<Hash, Buffer>(), 0];
    this.sending = this.remote.putObjects(batch).then(
      () => void Object.assign(sent, { objects: sent.objects + batch.size, bytes: sent.bytes + batchBytes }),
      (error: unknown) => ({ error }),
    );
  }

  private async pauseIfDue(done: number, total?: number): Promise<void> {
    if (this.activity.isDue()) await this.activity.pause({ stage: "sending", done, total });
  }
}

function objectOf(reader: ObjectReader, hash: Hash): StoredObject {
  const list = reader.pieceList(hash);
  return list
    ? { encoding: { form: "pieces" }, bytes: encodePieceList(list) }
    : { encoding: { form: "whole" }, bytes: reader.get(hash) };
}
