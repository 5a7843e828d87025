// Which thread an arriving checkpoint joins. A line that was saved here never moves: the folder is not written, so its
// next save would seem to take back what had arrived. What comes after it is a thread of its own, to merge.
import type { Ledger } from "../../store/journal/ledger";
import type { CheckpointRecord } from "../../store/journal/records";

const LONGEST_STEM = 60;

export class Placement {
  private readonly heads: Map<string, CheckpointRecord | null>;
  private readonly suffix: RegExp;

  /** `origin` is a remote's name, or stands for one. */
  constructor(
    private readonly ledger: Ledger,
    private readonly origin: string,
  ) {
    this.heads = new Map([
      [ledger.thread, null],
      ...ledger.threads.map(({ name, head }) => [name, head] as const),
    ]);
    this.suffix = new RegExp(`@${origin}(-\\d+)?$`);
  }

  threadFor(sentThread: string, parent: string | null): { thread: string; isNew: boolean } {
    const stem = sentThread.replace(this.suffix, "");
    for (const [thread, head] of this.heads) {
      const isItsLine = head?.sentAs?.thread.replace(this.suffix, "") === stem && head.thread === thread;
      if (head?.id === parent && isItsLine && !this.hasSide(thread)) return { thread, isNew: false };
    }
    const isUnused = (name: string): boolean => !this.heads.has(name);
    const isEmptyCurrent = sentThread === this.ledger.thread && this.heads.get(sentThread) === null;
    let thread = sentThread;
    for (let count = 1; !isUnused(thread) && !isEmptyCurrent; count++)
      thread = `${stem.slice(0, LONGEST_STEM)}@${this.origin}${count > 1 ? `-${count}` : ""}`;
    return { thread, isNew: true };
  }

  note(record: CheckpointRecord): void {
    this.heads.set(record.thread, record);
  }

  private hasSide(thread: string): boolean {
    return this.ledger.threads.some(({ name, side }) => name === thread && side);
  }
}
