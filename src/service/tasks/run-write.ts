// How every front end writes to a folder: preview, ask, and apply no more than was previewed.
import { randomUUID } from "node:crypto";
import type { CallOptions } from "../../model/activity";
import { CheckpointError, hasCode, toCheckpointError } from "../../model/errors";
import type { InputOf } from "../../model/operations";
import type { Outcome } from "../../model/results";
import { changesFiles } from "../../model/wording/outcome-summary";
import { WRITES } from "../../model/writes";

/** A front end may approve without asking a person, and must not go round for ever in a folder that keeps changing. */
const MAX_PLANS = 5;

/**
 * Calls one stage of an operation that writes to the folder. After the first preview, `source` is the id of the
 * checkpoint that it showed. That one is meant from then on, even if a name such as `latest` moves.
 */
export type WriteCall = (stage: InputOf<"undo">, options: CallOptions, source?: string) => Promise<Outcome>;

export type Confirmed = "replan" | void;
export type Planned<Write> = Write & { outcome: Outcome };
type Results<Write> = Map<Write, Outcome | CheckpointError>;

export interface FrontEnd<Write> {
  /**
   * Throws unless the plans may be applied. `hasChanged` says that earlier plans were agreed to, and have grown. It gives
   * "replan" when the user has asked for more, which they must see first.
   */
  confirm(plans: Planned<Write>[], hasChanged: boolean): Promise<Confirmed> | Confirmed;
  /** Makes the write's next call settle these conflicts, or throws. Without it, the conflicts are the result. */
  settle?(plan: Planned<Write>): Promise<void>;
  /** These two run a stage, with the front end's progress and cancellation. */
  previewing?: (work: (options: CallOptions) => Promise<void>) => Promise<void>;
  applying?: (work: (options: CallOptions) => Promise<Results<Write>>) => Promise<Results<Write>>;
}

/** Gives the outcome, or a plan that has conflicts and so was not applied. */
export async function runWrite(
  call: WriteCall,
  confirm: (plan: Outcome, hasChanged: boolean) => Promise<void> | void,
): Promise<Outcome> {
  const results = await runWrites([{ call }], {
    confirm: ([plan], hasChanged) => plan && confirm(plan.outcome, hasChanged),
  });
  return [...results.values()][0] as Outcome;
}

/**
 * One write in each of several folders, agreed to together. It throws only while no folder has been written.
 * After that, a failure is the result of the folder that it kept from being written.
 */
export async function runWrites<Write extends { call: WriteCall }>(
  writes: readonly Write[],
  frontEnd: FrontEnd<Write>,
): Promise<Results<Write>> {
  const { previewing = (work) => work({}), applying = (work) => work({}) } = frontEnd;
  const group = writes.length > 1 ? randomUUID() : undefined;
  const results: Results<Write> = new Map();
  /** The latest preview of each folder that is still to be written. */
  const previews = new Map<Write, Outcome>();
  const left = (): Write[] => writes.filter((write) => !results.has(write));
  try {
    for (let agreed = 0; left().length > 0;) {
      if (agreed === MAX_PLANS) throw keepsChanging();
      await previewing(async (options) => {
        for (const write of left())
          previews.set(
            write,
            await write.call({ stage: "preview" }, options, previews.get(write)?.source.id),
          );
      });
      const plans = [...previews].map(([write, outcome]) => ({ ...write, outcome }));
      const blocked = plans.find(({ outcome }) => outcome.conflicts.length > 0);
      if (blocked) {
        if (!frontEnd.settle) return new Map([...results, ...previews]);
        await frontEnd.settle(blocked);
        continue;
      }
      const mustAsk = [...previews.values()].some(needsApproval);
      if (mustAsk && (await frontEnd.confirm(plans, agreed > 0)) === "replan") continue;
      agreed++;
      for (const [write, result] of await applying((options) => apply(previews, group, options))) {
        results.set(write, result);
        previews.delete(write);
      }
    }
  } catch (error) {
    if (results.size === 0) throw error;
    for (const write of left()) results.set(write, toCheckpointError(error));
  }
  return results;
}

function needsApproval(plan: Outcome): boolean {
  return !WRITES[plan.operation].asksOnlyAboutFiles || changesFiles(plan);
}

/** Stops at a folder whose plan has grown or has a new conflict. It and those after it get no result. */
async function apply<Write extends { call: WriteCall }>(
  previews: ReadonlyMap<Write, Outcome>,
  group: string | undefined,
  options: CallOptions,
): Promise<Results<Write>> {
  const results: Results<Write> = new Map();
  // All folders get their safety checkpoints before any is written.
  for (const stage of previews.size > 1 ? (["prepare", "apply"] as const) : (["apply"] as const)) {
    for (const [write, { approval, source }] of previews) {
      const hasBegun = results.size > 0;
      try {
        // Once one folder is written the others follow, so there is no cancelling.
        const given = hasBegun ? { onProgress: options.onProgress } : options;
        const outcome = await write.call({ stage, approved: approval, group }, given, source.id);
        if (outcome.conflicts.length > 0) return results;
        if (stage === "apply") results.set(write, outcome);
      } catch (error) {
        if (hasCode(error, "PLAN_CHANGED")) return results;
        if (!hasBegun) throw error;
        results.set(write, toCheckpointError(error));
      }
    }
  }
  return results;
}

function keepsChanging(): CheckpointError {
  return new CheckpointError(
    "PLAN_CHANGED",
    `The folder changed ${MAX_PLANS} times between the plan and the write, so nothing was written.`,
    "Stop what is writing there, and try again.",
  );
}
