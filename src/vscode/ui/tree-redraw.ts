import * as vscode from "vscode";

/** A burst of saves redraws a tree once. */
const GATHER_MS = 100;
const QUIET_MS = 250;
const CONFIRM_MS = 1500;
const MAX_REPEATS = 3;
/** A change this close to the opening of a view may meet its first load. */
const OPENING_MS = 1000;

/**
 * Redraws a tree view safely. VS Code drops a change that arrives while it is still loading rows, and leaves
 * the rows it was loading empty. So a change waits for loading to stop, and is repeated if it had no effect.
 * A view that is opening loads rows unasked, so there is no telling: a change then is always repeated.
 */
export class TreeRedraw implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly event = this.changed.event;
  private timer: NodeJS.Timeout | undefined;
  private confirmation: NodeJS.Timeout | undefined;
  private afterOpening: NodeJS.Timeout | undefined;
  private firedAt = -Infinity;
  private shownAt = -Infinity;
  private loading = 0;
  private lastLoaded = 0;

  constructor(private readonly isVisible: () => boolean) {}

  request(repeats = 0): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      if (this.loading > 0 || performance.now() - this.lastLoaded < QUIET_MS) return this.request(repeats);
      this.changed.fire(undefined);
      this.firedAt = performance.now();
      this.repeatIfOpening();
      clearTimeout(this.confirmation);
      if (!this.isVisible() || repeats >= MAX_REPEATS) return;
      this.confirmation = setTimeout(() => this.request(repeats + 1), CONFIRM_MS);
    }, GATHER_MS);
  }

  noteVisibility(): void {
    if (!this.isVisible()) return;
    this.shownAt = performance.now();
    this.repeatIfOpening();
  }

  private repeatIfOpening(): void {
    if (!(Math.abs(this.firedAt - this.shownAt) < OPENING_MS)) return;
    clearTimeout(this.afterOpening);
    this.afterOpening = setTimeout(() => this.request(), CONFIRM_MS);
  }

  /** Wraps each `getChildren`. */
  async load<Rows>(parent: unknown, rows: () => Promise<Rows> | Rows): Promise<Rows> {
    if (parent === undefined) clearTimeout(this.confirmation);
    this.loading++;
    try {
      return await rows();
    } finally {
      this.loading--;
      this.lastLoaded = performance.now();
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    clearTimeout(this.confirmation);
    clearTimeout(this.afterOpening);
    this.changed.dispose();
  }
}
