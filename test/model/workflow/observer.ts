// Holds the model of each thread, and compares it with the real session after every action.
import assert from "node:assert/strict";
import { isDeepStrictEqual as same } from "node:util";
import type { Checkpoint } from "../../../src/model/checkpoint";
import type { Overview } from "../../../src/model/results";
import type { SessionState } from "../../../src/model/session-state";
import type { Gate } from "../../../src/model/workflow";
import type { Session } from "../../support/engine";
import { assertSince, type Saved } from "./history";
import {
  followed,
  gatesBetween,
  isSameStage,
  phasesAfter,
  rankOf,
  type Phase,
  type Position,
} from "./phases";
import { assertSaid, type Said } from "./said";
import { changedPaths, filesIn, readingOf, stepOf, type Files } from "./spec-files";

export interface Request {
  gate: Gate;
  status: Gate["status"];
  /** The files that it is about. */
  files: Files;
}

/** An approval that is yet to open its phase. */
export interface Permit {
  files: Files;
  /** The paths that the request showed. */
  shown: string[];
  /** A write came after it, which may have gone back over what was approved. */
  mayBeGone?: true;
}

export class Thread {
  said: Said = new Map();
  position: Position = { phase: null, by: "files", read: null, isWaiting: false };
  /** What it showed before its last write. */
  left: SessionState | undefined;
  readonly requests = new Map<string, Request>();
  readonly permits = new Map<string, Permit>();
  /** The phases whose last request was rejected, each with the files then and what has changed them since. */
  readonly rejections = new Map<Phase, { files: Files; changedBy?: "edit" | "write" }>();

  get pending() {
    return [...this.requests.values()].filter(({ status }) => status === "pending");
  }
}

export function assertFollowsFile({ workflow, agent }: SessionState, files: Files) {
  const tasks = readingOf(files)?.tasks ?? [];
  assert.deepEqual(agent.tasks.slice(0, tasks.length), tasks);
  if (tasks.length > 0) assert.deepEqual(workflow.step, stepOf(tasks));
  else assert.doesNotMatch(workflow.step?.title ?? "", /^text/, "the step is from a list that is gone");
  const stale = agent.tasks.slice(tasks.length).filter(({ title }) => title.startsWith("text"));
  assert.deepEqual(stale, [], "tasks are from a list that is gone");
}

export class Observer {
  readonly threads = new Map([["main", new Thread()]]);
  threadName = "main";
  readonly saved = new Map<string, Saved>();
  /** A person's entries that an agent has repeated in its own lists. */
  readonly copied = new Set<string>();
  /** The session and the files after the last action. */
  shown!: Overview;
  files: Files = {};
  /** Counts the actions that change an agent's list behind its back. */
  disturbances = 0;
  private names = 0;

  constructor(
    readonly session: Session,
    readonly gated: string[],
    private readonly met: Set<string>,
  ) {}

  get thread() {
    return this.threads.get(this.threadName)!;
  }

  /** The files have moved to another stage since they were last followed. */
  get isBehind() {
    return !isSameStage(this.thread.position.read, readingOf(this.files));
  }

  /** Where the work stands if the files have turned to an unfinished feature that is past a gate of its own. */
  private get newStart(): Position | undefined {
    const { position, requests } = this.thread;
    const [now, last] = [readingOf(this.files), position.feature];
    if (!now || !last || same(position.read, now)) return undefined;
    const isFinished = now.tasks.length > 0 && now.tasks.every(({ status }) => status === "completed");
    const lastGate = gatesBetween(this.gated, "Planning", now.phase)
      .sort((a, b) => rankOf(a) - rankOf(b))
      .at(-1);
    const approved = [...requests.values()]
      .filter(({ status, gate }) => status === "approved" && gate.phase === lastGate)
      .flatMap(({ files }) => readingOf(files)?.feature ?? []);
    if (isFinished || approved.includes(now.feature) || !lastGate) return undefined;
    const isPastOnOthers = approved.length > 0 && rankOf(position.phase) >= rankOf(lastGate);
    if (last === now.feature && !isPastOnOthers) return undefined;
    return { ...position, phase: "Planning", by: "files" };
  }

  fresh(kind: "said" | "agent" | "text" | "todo" | "tick" | "ask" | "thread") {
    return `${kind} ${++this.names}`;
  }

  meet(...cases: string[]) {
    for (const each of cases) this.met.add(each);
  }

  /** Counts back from the newest. */
  pick(which: number) {
    const all = [...this.saved.values()].filter(({ isPruned }) => !isPruned);
    return all.at(-1 - (which % all.length))!;
  }

  /** The same, among those that changed a file if there are any. */
  pickChange(which: number) {
    const all = [...this.saved.values()].filter(
      ({ isPruned, files, base }) => !isPruned && base && changedPaths(base.files, files).length > 0,
    );
    return all.at(-1 - (which % all.length)) ?? this.pick(0);
  }

  /** An action that does not follow the files first, such as an edit or a tool call. Readers must follow them all the same. */
  async passive(action: () => unknown) {
    const { position, said } = this.thread;
    await action();
    await this.look();
    this.assertPhase(phasesAfter(this.gated, this.newStart ?? position, readingOf(this.files), "edit"));
    await this.noteCheckpoints(() => ({ position, said }));
    this.assertRest();
  }

  /**
   * An action that follows the files first. It changes the model as it goes, and the phase must be the model's afterwards.
   * `mayEnter` is a phase that it may or may not move to.
   */
  async active(action: () => unknown, mayEnter?: Phase) {
    const { thread } = this;
    if (thread.permits.size > 0 || this.newStart) await this.followPlan();
    const { position: old, said } = thread;
    this.moveTo(followed(old, readingOf(this.files), "edit", this.shown.workflow.phase));
    const middle = thread.position;
    await action();
    await this.look();
    const { phase } = this.shown.workflow;
    if (phase === mayEnter && phase !== thread.position.phase) {
      this.enter(phase, "other");
      thread.position = { ...thread.position, isWaiting: false };
    }
    this.followThroughGates();
    await this.noteCheckpoints((checkpoint) => ({
      position: positionIn(checkpoint, [old, middle, thread.position]),
      said: saysAll(checkpoint, thread.said) ? thread.said : said,
    }));
    this.assertRest();
  }

  async followPlan() {
    const { thread } = this;
    const { position: old, said } = thread;
    const [asked, rejections] = [thread.requests.size, new Map(thread.rejections)];
    await this.session.call("followPlan");
    await this.look();
    this.followThroughGates();
    await this.noteCheckpoints((checkpoint) => ({
      position: positionIn(checkpoint, [old, thread.position]),
      said,
    }));
    this.assertRest();

    const { phase, by, read, isWaiting } = thread.position;
    const [closed] = gatesBetween(this.gated, phase, read?.phase ?? null);
    if (!isWaiting || by === "other" || !closed) return;
    const rejected = rejections.get(closed);
    const waiting = thread.pending.filter(({ gate }) => gate.phase === closed);
    const hasOtherTasks = !same(readingOf(rejected?.files ?? {}), read);
    if (!rejected || (rejected.changedBy === "edit" && hasOtherTasks)) {
      assert.ok(waiting.length > 0, `the files wait for ${closed}, and no one was asked`);
      assert.ok(waiting.filter(({ gate }) => !gate.text.startsWith("ask")).length <= 1, "it was asked twice");
      this.meet("files wait at a gate");
    } else if (!rejected.changedBy) {
      assert.equal(thread.requests.size, asked, "it was asked again after a rejection");
      this.meet("files wait after a rejection");
    }
  }

  /** Checks that the gate allows it, and uses up the approval. */
  enter(phase: Phase, by: Position["by"]) {
    const { thread } = this;
    const isGated = phase !== null && this.gated.includes(phase);
    if (isGated) {
      assert.notEqual(this.opens(phase), false, `${phase} was entered without an approval that stands`);
      this.meet("an approval opens a phase");
    }
    if (phase !== null) thread.permits.delete(phase);
    this.moveTo({ ...thread.position, phase, by: isGated ? "person" : by });
  }

  /** Whether an approval opens a gated phase. `undefined` when either is right. */
  opens(phase: string) {
    const permit = this.thread.permits.get(phase);
    if (!permit) return false;
    const [then, now] = [permit.files, this.files].map((files) => readingOf(files)?.feature);
    if (then && now && then !== now) return false;
    const changed = changedPaths(permit.files, this.files, { ticksApart: true });
    if (changed.some((path) => permit.shown.includes(path))) return false;
    return permit.mayBeGone ? undefined : true;
  }

  moveTo(position: Position) {
    if (position.phase !== this.thread.position.phase) this.lapse("a change of phase");
    this.thread.position = position;
  }

  /** A request stands when the write `returnsTo` its own checkpoint. */
  lapse(cause: string, returnsTo?: Saved) {
    for (const request of this.thread.pending) {
      if (request.gate.checkpoint === returnsTo?.checkpoint.id) continue;
      request.status = "lapsed";
      this.thread.rejections.delete(request.gate.phase);
      this.meet(`a request lapses by ${cause}`);
    }
  }

  async look() {
    this.files = filesIn(this.session.folder);
    this.shown = await this.session.call("overview");
    assert.equal(this.shown.thread, this.threadName);
    for (const rejection of this.thread.rejections.values())
      if (!same(rejection.files, this.files)) rejection.changedBy ??= "edit";
  }

  assertPhase(allowed: Phase[]) {
    const { phase } = this.shown.workflow;
    assert.ok(allowed.includes(phase), `the phase is ${phase}, not ${allowed.map(String).join(" or ")}`);
  }

  /** Takes in the checkpoints that the last action made. */
  async noteCheckpoints(
    describe: (checkpoint: Checkpoint) => Pick<Saved, "position" | "said"> & Partial<Saved>,
  ) {
    const { latest } = this.shown;
    const made: Checkpoint[] = [];
    const take = async (id: string | null): Promise<void> => {
      if (id === null || this.saved.has(id)) return;
      const checkpoint = id === latest?.id ? latest : await this.session.call("show", { ref: id });
      await take(checkpoint.parent);
      made.push(checkpoint);
    };
    await take(this.shown.head);
    for (const checkpoint of made) {
      const base = this.saved.get(checkpoint.parent ?? "");
      this.saved.set(checkpoint.id, { checkpoint, files: this.files, base, ...describe(checkpoint) });
    }
  }

  /** All but the phase. */
  assertRest() {
    const { thread, shown } = this;
    assertFollowsFile(shown, this.files);
    assertSaid(shown, thread.said, this.copied);
    for (const gate of shown.gates) {
      const known = thread.requests.get(gate.id);
      if (known) assert.equal(gate.status, known.status, `"${gate.text}" is ${gate.status}`);
      else {
        assert.match(gate.status, /pending|lapsed/);
        thread.rejections.delete(gate.phase);
        this.meet(
          ...assertSince(gate, this.saved.get(gate.checkpoint)!, this.saved.get(gate.since)!, this.gated),
        );
      }
      if (known) known.gate = gate;
      else thread.requests.set(gate.id, { status: gate.status, files: this.files, gate });
    }
  }

  /** The phase must be where the files lead, through each gate that an approval opens. */
  private followThroughGates() {
    const { thread, gated } = this;
    const now = readingOf(this.files);
    const { phase } = this.shown.workflow;
    const { newStart } = this;
    if (newStart) {
      this.moveTo(newStart);
      this.meet("another feature starts before its gate");
    }
    for (const gate of gatesBetween(gated, thread.position.phase, now?.phase ?? null)) {
      const ahead = followed(thread.position, now, "edit", thread.position.phase);
      if (!ahead.isWaiting) break;
      thread.position = ahead;
      if (gatesBetween([gate], thread.position.phase, phase).length === 0) {
        assert.ok(
          ahead.by === "other" || !this.opens(gate),
          `the files did not follow the approval of ${gate}`,
        );
        if (ahead.by !== "other" && this.opens(gate) === false) thread.permits.delete(gate);
        const permit = thread.permits.get(gate);
        if (permit) permit.mayBeGone = true;
        break;
      }
      this.enter(gate, "person");
    }
    this.assertPhase(phasesAfter(gated, thread.position, now, "edit"));
    this.moveTo(followed(thread.position, now, "edit", phase));
  }
}

function saysAll({ workflow }: Checkpoint, said: Said) {
  const [name, entry] = [...said].at(-1) ?? [];
  return entry?.list === "decisions" && workflow.decisions.some(({ text }) => text.endsWith(name!));
}

/** An action can pass several positions, and save in any of them. */
function positionIn({ workflow: { phase } }: Checkpoint, passed: Position[]): Position {
  const candidates = passed.filter((each) => each.phase === phase);
  const last = candidates.at(-1);
  const isSure = last && candidates.every(({ by }) => by === last.by);
  return isSure ? last : { phase, by: "other", read: null, isWaiting: true };
}
