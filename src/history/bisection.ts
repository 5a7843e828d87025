export type Verdict = "good" | "bad" | "skip";

/**
 * The search for the first bad state of a line whose first is said to be good, and whose last bad. An end is
 * tried only if no other state agreed with it, which catches a command that always fails or never does.
 */
export class Bisection {
  private readonly verdicts = new Map<number, Verdict>();
  /** The newest state taken as good, and the oldest taken as bad. */
  good = 0;
  bad: number;

  /** An interlude lacks work that comes back later, so its verdict counts only once the states around it are known. */
  constructor(
    private readonly length: number,
    private readonly isInterlude: (index: number) => boolean = () => false,
  ) {
    this.bad = length - 1;
  }

  /** `undefined` when there is nothing more to try. */
  next(): number | undefined {
    const middle = (this.good + this.bad) / 2;
    const open = this.between().filter((index) => !this.verdicts.has(index));
    const settled = open.filter((index) => !this.isInterlude(index));
    const [nearest] = (settled.length > 0 ? settled : open).sort(
      (a, b) => Math.abs(a - middle) - Math.abs(b - middle),
    );
    return nearest ?? [this.bad, this.good].find((end) => !this.verdicts.has(end));
  }

  record(index: number, verdict: Verdict): void {
    this.verdicts.set(index, verdict);
    if (index <= this.good || index >= this.bad) return;
    if (verdict !== "skip") this[verdict] = index;
  }

  /** The end that turned out not to be what it was said to be. */
  get contradicted(): "good" | "bad" | undefined {
    if (this.verdicts.get(this.length - 1) === "good") return "bad";
    return this.verdicts.get(0) === "bad" ? "good" : undefined;
  }

  get runsLeft(): number {
    return Math.ceil(Math.log2(this.bad - this.good));
  }

  /** At the end, these are the skipped states that may hide the real first. */
  between(): number[] {
    return Array.from({ length: this.bad - this.good - 1 }, (_, step) => this.good + 1 + step);
  }
}
