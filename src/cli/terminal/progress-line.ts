import type { Progress } from "../../model/activity";
import { describeProgress } from "../../model/wording";

/** Work that ends sooner shows nothing. */
const QUIET_MS = 200;
const ERASE_LINE = "\r\x1b[K";

/** One line that is rewritten in place, on a terminal only. */
export class ProgressLine {
  private readonly showFrom = performance.now() + QUIET_MS;
  private shown = "";

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(progress: Progress): void {
    if (!this.stream.isTTY || process.env.TERM === "dumb" || performance.now() < this.showFrom) return;
    // A line that wraps could not be erased.
    this.replace(describeProgress(progress).slice(0, (this.stream.columns || 80) - 1));
  }

  erase(): void {
    this.replace("");
  }

  private replace(text: string): void {
    if (text !== this.shown) this.stream.write(ERASE_LINE + text);
    this.shown = text;
  }
}
