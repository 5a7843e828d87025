import { join } from "node:path";
import type { Engine } from "../../engine/engine";
import { isNews, lookAtPlan } from "../../engine/lookup/session-state";
import type { Config } from "../../model/config";
import type { ProjectPlan } from "../../model/workflow";
import { lookAt } from "./look-at";
import { isSettled } from "../../engine/lookup/folder-state";

const BETWEEN_LOOKS_MS = 1000;
/** A file that is half-written has lost its last tasks, so such a change has to stand for longer. */
const STILL_LOOKS_WHEN_SHORTER = 4;
/** Files that never rest are followed all the same. */
const MAX_LOOKS = 10;

/** Says when the project's spec and task files have changed and are no longer being written. */
export class PlanWatch {
  private nextLook = 0;
  private taskCount = 0;
  private news: { reading: string; looks: number; stillLooks: number } | undefined;

  /** Any save follows the plan first, so saves should wait while this is true. */
  get isUnsettled(): boolean {
    return this.news !== undefined;
  }

  /** Call it often. It reads a few small files once a second, and takes no lock. */
  hasSettled(engine: Engine, config: Config, { lookNow = false } = {}): boolean {
    const isDue = performance.now() >= this.nextLook;
    if (!isDue && (!lookNow || this.news)) return false;
    this.nextLook = performance.now() + BETWEEN_LOOKS_MS;
    const found = !isSettled(engine.store) ? undefined : lookAtPlan(engine, config, engine.readDefinition());
    const plan = found && "plan" in found ? found.plan : undefined;
    const taskCount = plan?.tasks.length ?? 0;
    const hasChanged = plan !== undefined && isNews(engine, plan);
    if (hasChanged) {
      const reading = describe(engine, plan);
      const { news } = this;
      const stillLooks = news?.reading === reading ? news.stillLooks + 1 : 0;
      this.news = { reading, looks: (news?.looks ?? 0) + 1, stillLooks };
      const needed = taskCount < this.taskCount ? STILL_LOOKS_WHEN_SHORTER : 1;
      if (stillLooks < needed && this.news.looks < MAX_LOOKS) return false;
    }
    this.taskCount = taskCount;
    this.forget();
    return hasChanged;
  }

  forget(): void {
    this.news = undefined;
  }
}

function describe({ fs, folder }: Engine, plan: ProjectPlan | null): string {
  const stamps = plan?.files.map((file) => lookAt(fs, join(folder, file))?.mtimeMs);
  return JSON.stringify([plan, stamps]);
}
