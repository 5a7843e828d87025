// How old a checkpoint is. What it holds was in the folder until the next one, so its age counts from then.
export interface Dated {
  thread: string;
  /** Epoch milliseconds: when it was taken, or when it arrived from elsewhere. */
  since: number;
  hasFiles: boolean;
}

interface Moment {
  at: number;
  /** On how many days a checkpoint was taken, from this moment on. */
  daysOfUse: number;
}

export const DAY = 24 * 3_600_000;

/** Is told of every checkpoint that there has been, newest first. */
export class Ages {
  private readonly days = new Set<number>();
  private readonly next = new Map<string, Moment>();
  private readonly nextWithFiles = new Map<string, Moment>();

  constructor(private readonly now: number) {}

  /** The clock and the days of use must both say so. An idle month then counts for nothing, and a wrong date as one day. */
  isOlderThan({ thread, hasFiles }: Dated, limit: number): boolean {
    const replaced = (hasFiles ? this.nextWithFiles : this.next).get(thread);
    return replaced !== undefined && this.now - replaced.at > limit && replaced.daysOfUse * DAY > limit;
  }

  /** One that does not stay may have held the same versions as those before it, so it replaces nothing. */
  pass({ thread, since, hasFiles }: Dated, stays: boolean): void {
    const moment = { at: since, daysOfUse: this.days.add(Math.floor(since / DAY)).size };
    if (!stays) return;
    this.next.set(thread, moment);
    if (hasFiles) this.nextWithFiles.set(thread, moment);
  }
}
