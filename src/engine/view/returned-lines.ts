// A line that a step added may have been in the file before. These find the version that it came back from.
import { keyOfLine } from "../../history/formatting";
import { traceIfReturned, traceInto, type Trace } from "../../history/line-trace";
import type { Actor } from "../../model/agents";
import type { CatalogEntry, CatalogQueries } from "../../store/catalog/queries";
import type { Store } from "../../store/store";
import { stashOfMark } from "../../workspace/git/activity";
import { actorsIn } from "../lookup/own-changes";
import { beforeTurn } from "../lookup/turn-record";
import type { FileSteps, Place, Step } from "./file-steps";

/** Steps whose maker is not known are many, so each looks back over this many others only. */
const UNSURE_REACH = 50;
const NO_ONE: Actor = { kind: "unknown" };

/** Takes lines of a step's version, to be followed from there. */
export type Leave = (lines: Trace, step: Step) => void;

export class ReturnedLines {
  private readonly actors = new Map<Step, Actor[]>();
  private readonly gits = new Map<Step, boolean>();

  constructor(
    private readonly store: Store,
    private readonly steps: FileSteps,
    private readonly leave: Leave,
  ) {}

  /** Leaves to a step the lines that its version has, and gives the others. */
  handOver(trace: Trace, step: Step | undefined): Trace {
    if (!step || trace.open.size === 0) return trace;
    const { kept, written } = traceInto(trace, this.steps.lines(step.after));
    this.leave(kept, step);
    return written;
  }

  /** Gives the lines that the step did write. */
  async handBack(step: Step, added: Trace): Promise<Trace> {
    const [{ entry }] = step.changes;
    if (added.open.size === 0) return added;
    if (entry.type === "restore" && !entry.deleted) return this.fromWrite(step, added);
    return this.fromGit(step, await this.fromTurn(step, added));
  }

  /** One for each of its changes. */
  actorsOf(step: Step): Actor[] {
    const actors =
      this.actors.get(step) ??
      step.changes.map(
        ({ entry, path }) =>
          actorsIn(this.store, entry).find(({ paths }) => paths.includes(path))?.actor ?? NO_ONE,
      );
    this.actors.set(step, actors);
    return actors;
  }

  /** Git made it, whoever ran git. What an agent stashes or pops is credited to the agent, so that it can be undone. */
  isGits(step: Step): boolean {
    const hasGitMoved = (entry: CatalogEntry): boolean => {
      const { git, gitActivity, parent } = entry;
      const before = git.head === null || parent === null ? undefined : this.steps.catalog.byId(parent);
      if (!before) return false;
      return (
        before.git.branch !== git.branch ||
        stashOfMark(before.gitActivity.mark) !== stashOfMark(gitActivity.mark)
      );
    };
    const isGits =
      this.gits.get(step) ??
      (this.actorsOf(step).some(({ kind }) => kind === "git") ||
        step.changes.some(
          ({ entry }) => entry.gitActivity.ranGit || entry.gitActivity.isRebase || hasGitMoved(entry),
        ));
    this.gits.set(step, isGits);
    return isGits;
  }

  /** A line that a turn took out and put back keeps its writer. */
  private async fromTurn(step: Step, added: Trace): Promise<Trace> {
    const turnOf = ({ changes: [{ entry }] }: Step): string | undefined =>
      entry.turn?.role === "start" ? undefined : entry.turn?.id;
    const [turn, earlier] = [turnOf(step), await this.steps.at(step.earlier)];
    let atPrompt = earlier;
    while (turn && atPrompt && turnOf(atPrompt) === turn) atPrompt = await this.steps.at(atPrompt.earlier);
    return atPrompt === earlier ? added : this.handOver(added, atPrompt);
  }

  /**
   * Git writes no line: a merge, a rebase, a cherry-pick or a pop brings what was written elsewhere, or here before. Some
   * of its commands leave no trace, so a change that no one was seen to make may bring back what git took away.
   */
  private async fromGit(step: Step, added: Trace): Promise<Trace> {
    if (added.open.size === 0 || step.changes[0].entry.git.head === null) return added;
    if (this.isGits(step)) return this.fromRemovers(added, await this.pastOf([step.earlier]), "if-sure");
    const isSeen = (actor: Actor): boolean =>
      actor.kind === "user" || (actor.kind === "agent" && !actor.inferred);
    return this.actorsOf(step).every(isSeen) ? added : this.fromRecentGit(step.earlier, added);
  }

  /** Hands back the lines that git took away shortly before `place`, and gives the others. */
  async fromRecentGit(place: Place, added: Trace): Promise<Trace> {
    const recent = added.open.size > 0 ? await this.pastOf([place], UNSURE_REACH) : [];
    return this.fromRemovers(
      added,
      recent.filter((each) => this.isGits(each)),
      "if-sure",
    );
  }

  /** What a restore, a revert or a merge brought was written by someone before it. */
  private async fromWrite(write: Step, brought: Trace): Promise<Trace> {
    const { steps } = this;
    const { catalog } = steps;
    const [{ entry, path }] = write.changes;
    const sources = sourcesOf(catalog, entry).map(({ id, number }) => ({
      path,
      lineage: catalog.lineageOf(id),
      beforeNumber: number + 1,
    }));
    let own = brought;
    const trySources = async (name: string): Promise<void> => {
      const found: { step: Step | undefined; count: number }[] = [];
      for (const source of own.open.size > 0 ? sources : []) {
        const step = await steps.at({ ...source, path: name });
        found.push({ step, count: traceInto(own, steps.lines(step?.after ?? null)).kept.open.size });
      }
      // The version that has the most lines comes first, since any version may have a blank line or a brace.
      for (const { step } of found.sort((a, b) => b.count - a.count)) own = this.handOver(own, step);
    };
    await trySources(path);
    if (own.open.size === 0) return own;

    // The rest was removed at some other time, or under a name that the file had before.
    const past = await this.pastOf([write.earlier, ...sources.slice(0, 1)]);
    for (const name of new Set(past.map(({ earlier }) => earlier.path)))
      if (name !== path) await trySources(name);
    return this.fromRemovers(own, past, "always");
  }

  /** Newest first. */
  private async pastOf(starts: Place[], most = Infinity): Promise<Step[]> {
    const past = new Set<Step>();
    for (const start of starts)
      for (
        let step = await this.steps.at(start);
        step && !past.has(step);
        step = await this.steps.at(step.earlier)
      )
        if (past.add(step).size >= most) break;
    return [...past];
  }

  /** Looks in the version before each step that removed some of the lines, first where that removed the most. */
  private async fromRemovers(brought: Trace, past: Step[], when: "always" | "if-sure"): Promise<Trace> {
    const { steps } = this;
    let own = brought;
    const keysOf = ({ lines, open }: Trace): string[] =>
      [...open.keys()].map((at) => keyOfLine(lines[at] ?? ""));
    let wanted = keysOf(own);
    const countIn = (step: Step): number => {
      const { keys } = steps.removedBy(step);
      return keys.size === 0 ? 0 : wanted.filter((key) => keys.has(key)).length;
    };
    const removers: { step: Step; count: number }[] = [];
    for (const step of own.open.size > 0 ? past : []) {
      await steps.pauseIfDue();
      removers.push({ step, count: countIn(step) });
    }
    for (const { step } of removers.sort((a, b) => b.count - a.count)) {
      const source = countIn(step) > 0 ? await steps.at(step.earlier) : undefined;
      if (!source) continue;
      const older = steps.lines(source.after);
      const { kept, written } =
        when === "always" ? traceInto(own, older) : traceIfReturned(own, older, steps.removedBy(step).edits);
      this.leave(kept, source);
      if (kept.open.size > 0) [own, wanted] = [written, keysOf(written)];
    }
    return own;
  }
}

/** A restore or a merge brings what its source has. A revert brings what was there before that, or before its turn. */
function sourcesOf(catalog: CatalogQueries, write: CatalogEntry): CatalogEntry[] {
  const source = write.lineage.source === null ? undefined : catalog.byId(write.lineage.source);
  return [
    source,
    source && catalog.previous(source),
    source?.turn && beforeTurn(catalog, source.turn),
  ].filter((each): each is CatalogEntry => each !== undefined && each.number < write.number);
}
