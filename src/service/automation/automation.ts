// The checkpoints that take themselves: on a timer, when the plan moves on, and after a burst of outside changes.
import { BURST_LABEL, SWITCH_LABEL } from "../../model/checkpoint";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import type { Engine } from "../../engine/engine";
import { currentGit } from "../../engine/lookup/current-git";
import { isCleanUpDue } from "../../engine/upkeep/clean-up-note";
import { isScrubDue } from "../../engine/verify/scrub-note";
import { isOn, type Config } from "../../model/config";
import { hasCode, messageOf } from "../../model/errors";
import type { Advice } from "../../model/remedy";
import { clip } from "../../model/wording";
import type { FolderClient } from "../client";
import type { LocalClient } from "../clients/local-client";
import { Burst } from "./burst";
import { startsBurst } from "./path-filter";
import type { Watch } from "./directory-watches";
import { FolderWatcher } from "./folder-watcher";
import { PlanWatch } from "./plan-watch";
import { Setbacks } from "./setbacks";

const TICK_MS = 250;
const BETWEEN_UPKEEP_LOOKS_MS = 30_000;

export interface AutomationOptions {
  local: LocalClient;
  /** Does the work, and tells listeners of it. */
  client: FolderClient;
  /** Looks for other processes' writes now, so that nothing is done after a switch was turned off. */
  checkStore: () => void;
  /** True while another engine is to do this instead. */
  isStandingBy: () => boolean;
  /** It keeps watching and cleaning up, and takes no checkpoint. */
  onlyServes: boolean;
  onNotice: (notice: Advice) => void;
  watch?: Watch;
}

export class Automation {
  /** Unset while the settings cannot be read: they may well say "off". */
  private config: Config | undefined;
  private isConfigStale = true;
  private watcher: FolderWatcher | undefined;
  private burst: Burst | undefined;
  private isBurstOwed = false;
  private timerSince: number | undefined;
  private readonly plan = new PlanWatch();
  private readonly reading: Setbacks;
  private readonly saving: Setbacks;
  private readonly closing = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private readonly ticks = pLimit(1);
  private upkeep: Promise<unknown> | undefined;
  /** Not at once: an editor that has just opened the folder may still be copying looser limits to it. */
  private nextUpkeepLook = performance.now() + BETWEEN_UPKEEP_LOOKS_MS;

  constructor(private readonly options: AutomationOptions) {
    const { local, onNotice } = options;
    this.reading = new Setbacks(`Automatic checkpoints of ${local.folder} are paused`, onNotice);
    this.saving = new Setbacks(`An automatic checkpoint of ${local.folder} failed`, onNotice);
  }

  get mayWrite(): boolean {
    return this.config?.["auto.enabled"] === true;
  }

  /** Resolves once the settings have been read and the watches set, and any work that was due is done. */
  catchUp(): Promise<void> {
    return this.ticks(async () => {
      clearTimeout(this.timer);
      if (this.closing.signal.aborted) return;
      await this.tick().catch((error: unknown) => this.saving.failed(error));
      this.timer = setTimeout(() => void this.catchUp(), TICK_MS);
    });
  }

  /** The settings or the history changed, through any process. */
  noteStoreChange(): void {
    this.isConfigStale = true;
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.ticks(() => {});
    await this.upkeep;
    clearTimeout(this.timer);
    this.stopWatching();
  }

  private async tick(): Promise<void> {
    this.options.checkStore();
    if (this.isConfigStale || (!this.config && !this.reading.mustWait)) await this.readConfig();
    const { config, plan } = this;
    const engine = this.options.local.openEngine;
    if (!config || !engine || !engine.store.history.head || this.options.isStandingBy()) {
      this.timerSince = undefined;
      return this.stopWatching();
    }
    if (this.keepWatching(engine, config)?.hasSettled(config)) this.isBurstOwed = true;
    this.startUpkeepIfDue(engine);
    if (this.options.onlyServes) return;
    const isTimerDue = this.isTimerDue(config);
    if (this.saving.mustWait) return;

    const { client } = this.options;
    const { signal } = this.closing;
    const lookNow = this.isBurstOwed || isTimerDue;
    if (!isOn(config, "auto.tasks")) plan.forget();
    else if (plan.hasSettled(engine, config, { lookNow })) {
      await client.call("followPlan", {}, { signal });
      if (!lookNow) this.saving.succeeded();
    }
    if (plan.isUnsettled || !lookNow) return;
    if (this.isBurstOwed && (await this.hasOutsideChanges()))
      await client.call("save", { type: "step", label: labelOfBurst(engine) }, { signal });
    this.isBurstOwed = false;
    if (isTimerDue) {
      await client.call("save", { type: "auto" }, { signal });
      await this.options.local.call("saveWorktrees", {}, { signal });
      this.timerSince = performance.now();
    }
    this.saving.succeeded();
  }

  private async readConfig(): Promise<void> {
    const old = this.config;
    this.isConfigStale = false;
    try {
      this.config = await this.options.local.call("getConfig", {});
      this.reading.succeeded();
    } catch (error) {
      this.config = undefined;
      return this.reading.failed(error);
    }
    if (isDeepStrictEqual(old, this.config)) return;
    // A new setting may be the cure for a failure, or may bring more paths into the checkpoints.
    this.saving.retryNow();
    if (!isDeepStrictEqual(old?.include, this.config.include)) this.burst?.stir();
  }

  private keepWatching(engine: Engine, config: Config): Burst | undefined {
    const [forBursts, forHooks] = [
      isOn(config, "auto.burst") && !this.options.onlyServes,
      isOn(config, "auto.agents"),
    ];
    if (
      (!forBursts && !forHooks) ||
      this.watcher?.engine !== engine ||
      forBursts !== (this.burst !== undefined)
    )
      this.stopWatching();
    if (!forBursts && !forHooks) return undefined;
    const { local, onNotice, watch } = this.options;
    const barrierDirectory = join(local.registry.home, "barrier");
    const watcher = (this.watcher ??= new FolderWatcher(engine, { barrierDirectory, onNotice, watch }));
    if (forBursts) this.burst ??= new Burst(watcher);
    else watcher.sync();
    return this.burst;
  }

  /** Hooks and saves go on meanwhile: a clean-up takes the lock for one pack at a time, and a scrub only to mend. */
  private startUpkeepIfDue({ store }: Engine): void {
    if (this.upkeep || performance.now() < this.nextUpkeepLook) return;
    this.nextUpkeepLook = performance.now() + BETWEEN_UPKEEP_LOOKS_MS;
    const jobs = [
      ...(isScrubDue(store) ? (["scrub"] as const) : []),
      ...(isCleanUpDue(store) ? (["prune"] as const) : []),
    ];
    this.upkeep = pLimit(1)
      .map(jobs, (job) => this.runUpkeep(job))
      .finally(() => (this.upkeep = undefined));
  }

  private runUpkeep(job: "scrub" | "prune"): Promise<unknown> {
    const { client, local, onNotice } = this.options;
    // A scrub comes often, and must not count as the use that keeps a hook's engine running.
    return (job === "scrub" ? local : client)
      .call(job, { ifDue: true }, { signal: this.closing.signal })
      .catch(
        (error: unknown) =>
          hasCode(error, "CANCELLED", "FOLDER_BUSY") ||
          onNotice(
            `The ${job === "scrub" ? "scrub" : "clean-up"} of ${client.folder} failed: ${messageOf(error)}`,
          ),
      );
  }

  private stopWatching(): void {
    this.watcher?.close();
    this.watcher = undefined;
    this.burst = undefined;
    this.isBurstOwed = false;
  }

  private isTimerDue(config: Config): boolean {
    const now = performance.now();
    this.timerSince = isOn(config, "auto.interval") ? (this.timerSince ?? now) : undefined;
    return this.timerSince !== undefined && now - this.timerSince >= config["auto.interval"];
  }

  /**
   * A save alone would also count unsaved text and the session state, and after a
   * restore or another checkpoint it would then carry a label that is not true.
   */
  private async hasOutsideChanges(): Promise<boolean> {
    try {
      const { changes, ignored, warnings } = await this.options.client.call(
        "status",
        {},
        { signal: this.closing.signal },
      );
      // Either way only a save can tell, and put it right.
      if (warnings.some(({ code }) => code === "SAVE_FAILED" || code === "STORE_DAMAGED")) return true;
      return changes.length > 0 || ignored.some(({ path }) => startsBurst(path));
    } catch (error) {
      // The save fails in the same way, and that is recorded where the user sees it.
      return !hasCode(error, "CANCELLED");
    }
  }
}

/** A checkout is the commonest burst, and a row of equal labels would not say which was which. */
function labelOfBurst(engine: Engine): string {
  const { branch } = currentGit(engine);
  const before = engine.store.history.head?.git.branch;
  return branch && before && branch !== before ? SWITCH_LABEL + clip(branch, 100) : BURST_LABEL;
}
