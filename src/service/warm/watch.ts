// A warm engine for a folder that no editor has open.
import { setTimeout as sleep } from "node:timers/promises";
import type { CallOptions } from "../../model/activity";
import { needsBaseline, type SaveResult } from "../../model/results";
import type { LocalOptions } from "../clients/local-client";
import { WarmEngine } from "./warm-engine";

const POLL_MS = 250;
/** Some tools delete a folder and put another in its place. */
const POLLS_UNTIL_GONE = 4;

export interface Watching {
  folder: string;
  /** Null when the folder already had a checkpoint. */
  baseline: SaveResult | null;
  /** Another engine has the socket. This one takes over when that ends. */
  isStandingBy: boolean;
  /** The setting `auto.enabled`. */
  isAutomatic: boolean;
}

export interface WatchOptions extends LocalOptions, CallOptions {
  signal: AbortSignal;
  onReady: (watching: Watching) => Promise<void>;
  /** Set for an engine that a hook started. It also ends when another takes its place. */
  idleSeconds?: number;
}

/** Runs until it is told to stop, or the folder has gone. */
export async function watchFolder(options: WatchOptions): Promise<"stopped" | "gone"> {
  const { signal, onProgress, onReady, idleSeconds } = options;
  const engine = new WarmEngine({
    ...options,
    role: idleSeconds === undefined ? "watch" : "hook",
    onChange: () => undefined,
  });
  const { folder } = engine;
  try {
    const baseline = needsBaseline(await engine.call("overview", {}))
      ? await engine.call("save", { type: "auto", label: "Baseline" }, { signal, onProgress })
      : null;
    if (idleSeconds === 0) return "stopped";
    const config = await engine.call("getConfig", {});
    await engine.start();
    await engine.automation.catchUp();
    await onReady({
      folder,
      baseline,
      isStandingBy: engine.isStandingBy,
      isAutomatic: config["auto.enabled"],
    });
    for (let misses = 0; misses < POLLS_UNTIL_GONE;) {
      await sleep(POLL_MS);
      const isUnneeded =
        idleSeconds !== undefined && engine.idleMs > (engine.isStandingBy ? POLL_MS : idleSeconds * 1000);
      if (signal.aborted || isUnneeded) return "stopped";
      misses = engine.local.fs.stat(folder) ? 0 : misses + 1;
    }
    return "gone";
  } finally {
    await engine.close();
  }
}
