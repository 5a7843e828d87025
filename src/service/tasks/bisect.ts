// Drives a bisect from the process that runs the command, which is what the lease is tied to.
import { Bisection, type Verdict } from "../../history/bisection";
import { Activity } from "../../model/activity";
import { wasPrevented, type Checkpoint } from "../../model/checkpoint";
import { CheckpointError, explain, toCheckpointError } from "../../model/errors";
import type { InputOf, OperationName, OutputOf } from "../../model/operations";
import { baseName } from "../../model/paths";
import { advise, joinAdvice } from "../../model/remedy";
import type { Outcome } from "../../model/results";
import { isLockfile, type BisectResult } from "../../model/travel";
import { nameSome, titleOf } from "../../model/wording";
import { thisProcess } from "../../store/disk/lock-owner";

const SKIP = 125;

type Found = Omit<BisectResult, "runs" | "warnings">;

export interface BisectOptions {
  good: string;
  /** Without it, the folder as it is. */
  bad?: string;
  /** Must not be cancelled by `signal`: it is also what puts the folder back. */
  call: <Name extends OperationName>(name: Name, input: InputOf<Name>) => Promise<OutputOf<Name>>;
  /** Each runs a command in the folder, and gives its exit code. It should end soon after `signal`. */
  test: () => Promise<number>;
  setup?: () => Promise<number>;
  signal?: AbortSignal;
  onProbe?: (checkpoint: Checkpoint, runsLeft: number) => Promise<void> | void;
  onVerdict?: (checkpoint: Checkpoint, verdict: Verdict) => Promise<void> | void;
}

export async function bisect(options: BisectOptions): Promise<BisectResult> {
  const { call } = options;
  const states = await call("bisectStates", { good: options.good, bad: options.bad });
  // The safety checkpoint moves `latest`, so from here on the ends go by id.
  const good = states[0]?.checkpoint?.id ?? options.good;
  const bad = options.bad === undefined ? undefined : states.at(-1)?.checkpoint?.id;
  const { lease, safety } = await call("bisectStart", { owner: thisProcess() });
  const run = new BisectRun(options, lease);
  let found: Found;
  try {
    found = await run.search(bad ?? safety.id, good);
  } catch (error) {
    await run.putBack();
    const { code, message, advice } = toCheckpointError(error);
    const isPartly = run.warnings.some((warning) => warning.code === "NOT_RESTORED");
    const back = `The folder was put back${isPartly ? " in part" : ""}.`;
    const notes = run.warnings.map(explain);
    throw new CheckpointError(code, message, joinAdvice([code === "CANCELLED" ? back : advice, ...notes]));
  }
  await run.putBack();
  return { ...found, runs: run.runs, warnings: run.warnings };
}

class BisectRun {
  runs = 0;
  readonly warnings: BisectResult["warnings"] = [];
  private isSetupOwed = false;
  private readonly safeties: string[] = [];

  constructor(
    private readonly options: BisectOptions,
    private readonly lease: string,
  ) {}

  async search(bad: string, good: string): Promise<Found> {
    const states = (await this.options.call("bisectStates", { good, bad })).flatMap(
      ({ checkpoint, ...state }) => (checkpoint ? [{ ...state, checkpoint }] : []),
    );
    const search = new Bisection(states.length, (index) => states[index]?.isInterlude === true);
    const known = new Map<string, Verdict>();
    const at = (index: number): (typeof states)[number] => states[index] as (typeof states)[number];
    for (let index = search.next(); index !== undefined && !search.contradicted; index = search.next()) {
      const { key, checkpoint } = at(index);
      const verdict = known.get(key) ?? (await this.probe(checkpoint, search.runsLeft));
      known.set(key, verdict);
      search.record(index, verdict);
    }
    const end = search.contradicted;
    if (!end) {
      const firstBad = at(search.bad).checkpoint;
      const { changes } = await this.options.call("show", { ref: firstBad.id });
      return {
        firstBad,
        lastGood: at(search.good).checkpoint,
        isGits: changes.length > 0 && changes.every(({ actor }) => actor?.kind === "git"),
        untested: search.between().map((index) => at(index).checkpoint),
      };
    }
    const { checkpoint } = at(search[end]);
    throw new CheckpointError(
      "BISECT_FAILED",
      `The command ${end === "good" ? "fails" : "passes"} at ${checkpoint.shortId} (${titleOf(checkpoint)}), which was given as ${end}.`,
      end === "good"
        ? "Name an older checkpoint as the good one, or check the command."
        : "Check that the command exits with a failure when the fault is there.",
    );
  }

  async putBack(): Promise<void> {
    const { call, setup, signal } = this.options;
    const warn = (code: string, message: string): number => this.warnings.push({ code, message });
    let outcome: Outcome;
    try {
      outcome = this.noted(await call("bisectEnd", { lease: this.lease }));
    } catch (error) {
      const { code, message } = toCheckpointError(error);
      throw code === "FOLDER_BUSY"
        ? error
        : new CheckpointError(
            code,
            `The folder was not put back after the bisect. ${message}`,
            advise`Run ${{ kind: "undo" }} to put it back.`,
          );
    }
    // A path that the first safety checkpoint could not read either was never written.
    const missed = outcome.skipped
      .filter((each) => wasPrevented(each) || each.notRestored)
      .map(({ path }) => path);
    if (missed.length > 0)
      warn(
        "NOT_RESTORED",
        `Not put back: ${nameSome(missed)}. The checkpoint ${outcome.source.shortId} has them as they were.`,
      );
    if (this.safeties.length > 0)
      warn("BISECTING", `Files changed during the bisect. Those versions are in ${nameSome(this.safeties)}.`);
    if (!this.isSetupOwed || !setup) return;
    // The search is over, and its result or its failure must not be lost to this.
    const ending = signal?.aborted ? undefined : await setup().catch(toCheckpointError);
    if (ending === 0) return;
    const why = ending instanceof CheckpointError ? ` It failed: ${ending.message}` : "";
    warn("NOT_REWOUND", `Installed packages are those of an older state. Run the setup command again.${why}`);
  }

  private async probe(checkpoint: Checkpoint, runsLeft: number): Promise<Verdict> {
    const { call, test, setup, signal, onProbe, onVerdict } = this.options;
    const activity = new Activity({ signal });
    activity.throwIfCancelled();
    await onProbe?.(checkpoint, runsLeft);
    const { skipped } = this.noted(await call("bisectProbe", { lease: this.lease, ref: checkpoint.id }));
    activity.throwIfCancelled();
    const isSetUp = !setup || !this.isSetupOwed || (await setup()) === 0;
    activity.throwIfCancelled();
    this.isSetupOwed &&= !isSetUp;
    // A state that could not be written or set up would be judged for something else than it is.
    const canRun = isSetUp && !skipped.some(wasPrevented);
    const exitCode = canRun ? await test() : SKIP;
    this.runs += Number(canRun);
    activity.throwIfCancelled();
    const verdict = exitCode === 0 ? "good" : exitCode === SKIP ? "skip" : "bad";
    await onVerdict?.(checkpoint, verdict);
    return verdict;
  }

  private noted(outcome: Outcome): Outcome {
    this.isSetupOwed ||= outcome.changes.some(({ path, from }) =>
      [path, from ?? path].map(baseName).some(isLockfile),
    );
    const { safety, source } = outcome;
    if (safety !== null) this.safeties.push(safety.slice(0, source.shortId.length));
    return outcome;
  }
}
