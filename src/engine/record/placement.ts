// Which thread an arriving checkpoint joins. A line that was saved here never moves: the folder is not written, so its
// next save would seem to take back what had arrived. What comes after it is a thread of its own, to merge.
import type { History } from "../../store/journal/ledger";
import type { CheckpointRecord } from "../../store/journal/records";

const LONGEST_STEM = 60;

/** Two machines' lines can arrive under one name. The one that ends last has first claim to it. */
export interface Standing {
  /** It is not on that line. */
  isSideLine: boolean;
  /** Nor may it carry on its parent's thread, because that line does. */
  isRival: boolean;
}

interface Link {
  sent: { id: string; thread: string };
  parent: { id: string } | undefined;
}

/** `arrivals` have their ancestors first, and are otherwise by time. */
export function standingsAmong(arrivals: readonly Link[]): (arrival: Link) => Standing {
  const wanted = new Map<string, string | undefined>();
  const [leading, continued] = [new Set<string>(), new Set<string>()];
  for (const { sent, parent } of arrivals.toReversed()) {
    if (wanted.has(sent.thread) && wanted.get(sent.thread) !== sent.id) continue;
    wanted.set(sent.thread, parent?.id);
    leading.add(sent.id);
    if (parent) continued.add(`${parent.id} ${sent.thread}`);
  }
  return ({ sent, parent }) => ({
    isSideLine: !leading.has(sent.id),
    isRival: !leading.has(sent.id) && continued.has(`${parent?.id} ${sent.thread}`),
  });
}

export class Placement {
  private readonly heads: Map<string, CheckpointRecord | null>;
  private readonly suffix: RegExp;

  /** `origin` is a remote's name, or stands for one. */
  constructor(
    private readonly history: History,
    private readonly origin: string,
  ) {
    this.heads = new Map([
      [history.currentThread, null],
      ...history.threads.map(({ name, head }) => [name, head] as const),
    ]);
    this.suffix = new RegExp(`@${origin}(-\\d+)?$`);
  }

  threadFor(
    sentThread: string,
    parent: string | null,
    { isSideLine, isRival }: Standing,
  ): { thread: string; isNew: boolean } {
    const { history, heads } = this;
    const stem = sentThread.replace(this.suffix, "");
    const mayMove = (thread: string): boolean =>
      thread !== history.currentThread || history.recentTree === null;
    for (const [thread, head] of isRival ? [] : heads) {
      const isItsLine =
        head?.arrival?.sentAs?.thread.replace(this.suffix, "") === stem && head.thread === thread;
      if (head?.id === parent && isItsLine && mayMove(thread) && !this.hasSide(thread))
        return { thread, isNew: false };
    }
    const isEmptyCurrent = sentThread === history.currentThread && heads.get(sentThread) === null;
    const isFree = !heads.has(sentThread) || (isEmptyCurrent && mayMove(sentThread));
    return { thread: isFree && !isSideLine ? sentThread : this.unusedNameFor(stem), isNew: true };
  }

  unusedNameFor(stem: string): string {
    for (let count = 1; ; count++) {
      const name = `${stem.slice(0, LONGEST_STEM)}@${this.origin}${count > 1 ? `-${count}` : ""}`;
      if (!this.heads.has(name)) return name;
    }
  }

  note(record: CheckpointRecord): void {
    this.heads.set(record.thread, record);
  }

  private hasSide(thread: string): boolean {
    return this.history.threads.some(({ name, side }) => name === thread && side);
  }
}
