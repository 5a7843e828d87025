// Pushes to each mirror in the background. Each has a push and a back-off of its own, and no push holds the lock.
import { explain } from "../../model/errors";
import type { Advice } from "../../model/remedy";
import type { RemoteSettings } from "../../model/sharing";
import { describePushed } from "../../model/wording/sharing";
import { readMirrors } from "../../store/directory/remote-files";
import type { LocalClient } from "../clients/local-client";
import { Setbacks } from "./setbacks";

/** A push reads every tree of what it sends, so it gets at most a small share of the engine's time. */
const REST = { perPushMs: 5, leastMs: 1000, mostMs: 60_000 };

interface Mirror {
  settings: string;
  setbacks: Setbacks;
  /** The journal's record that the last push that worked began at. */
  pushedAt?: number;
  restUntil: number;
  pushing?: Promise<void>;
  cancel: AbortController;
}

export class Mirrors {
  private readonly mirrors = new Map<string, Mirror>();
  private readonly running = new Set<Promise<void>>();
  private readonly reading: Setbacks;
  private isStale = true;

  constructor(
    private readonly local: LocalClient,
    private readonly onNotice: (notice: Advice) => void,
  ) {
    this.reading = new Setbacks(`Mirroring of ${local.folder} is paused`, onNotice);
  }

  /** A mirror that works is behind. One that is down does not keep an idle engine alive. */
  get isBusy(): boolean {
    const seq = this.local.openEngine?.store.history.position.seq;
    return [...this.mirrors.values()].some(
      ({ pushedAt, setbacks }) => pushedAt !== seq && !setbacks.isFailing,
    );
  }

  noteStoreChange(): void {
    this.isStale = true;
  }

  tick(): void {
    const store = this.local.openEngine?.store;
    if (!store?.exists) return;
    if (this.isStale && !this.reading.mustWait) {
      try {
        this.follow(readMirrors(store));
        this.reading.succeeded();
        this.isStale = false;
      } catch (error) {
        this.follow([]);
        this.reading.failed(error);
      }
    }
    const { seq } = store.history.position;
    for (const [name, mirror] of this.mirrors) {
      const isResting = mirror.setbacks.mustWait || performance.now() < mirror.restUntil;
      if (mirror.pushing || isResting || mirror.pushedAt === seq) continue;
      const pushing: Promise<void> = this.push(name, mirror, seq).finally(() => {
        mirror.pushing = undefined;
        this.running.delete(pushing);
      });
      this.running.add((mirror.pushing = pushing));
    }
  }

  /** Until the next tick. */
  pause(): void {
    this.follow([]);
    this.isStale = true;
  }

  async close(): Promise<void> {
    this.pause();
    await Promise.all(this.running);
  }

  /** A push under settings that no longer hold is stopped. */
  private follow(remotes: RemoteSettings[]): void {
    const wanted = new Map(remotes.map((remote) => [remote.name, JSON.stringify(remote)]));
    for (const [name, { settings, cancel }] of this.mirrors) {
      if (wanted.get(name) === settings) continue;
      cancel.abort();
      this.mirrors.delete(name);
    }
    for (const [name, settings] of wanted) {
      if (this.mirrors.has(name)) continue;
      const setbacks = new Setbacks(`Mirroring to "${name}" failed, and will be tried again`, this.onNotice);
      this.mirrors.set(name, { settings, setbacks, restUntil: 0, cancel: new AbortController() });
    }
  }

  private async push(name: string, mirror: Mirror, seq: number): Promise<void> {
    const started = performance.now();
    try {
      const pushed = await this.local.call("push", { name, check: "due" }, { signal: mirror.cancel.signal });
      if (pushed.mended.length > 0) this.onNotice(describePushed(pushed));
      // Damage that remains is a warning of the folder's, and would be repeated here after every change.
      for (const each of pushed.warnings)
        if (each.code !== "REMOTE_DAMAGED" && each.code !== "STORE_DAMAGED") this.onNotice(explain(each));
      const now = performance.now();
      mirror.restUntil =
        now + Math.min(REST.mostMs, Math.max(REST.leastMs, (now - started) * REST.perPushMs));
      mirror.pushedAt = seq;
      mirror.setbacks.succeeded();
    } catch (error) {
      mirror.setbacks.failed(error);
    }
  }
}
