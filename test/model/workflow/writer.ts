// Makes each kind of write, and says what it must do to the session state. What it does to files is another model's job.
import assert from "node:assert/strict";
import { isDeepStrictEqual as same } from "node:util";
import { hasCode } from "../../../src/model/errors";
import type { Outcome } from "../../../src/model/results";
import type { SessionState } from "../../../src/model/session-state";
import type { StateStrategy } from "../../../src/model/travel";
import { shell } from "../../turns/rig";
import type { Turn } from "./agents";
import { standing, type Saved } from "./history";
import { assertFollowsFile, Thread, type Observer } from "./observer";
import { followed, gatesBetween, isSameStage, phasesAfter, rankOf, type Position } from "./phases";
import { assertSaid, joined, takenBack, type Said } from "./said";
import { changedPaths, readingOf } from "./spec-files";

interface Side {
  thread: string;
  said: Said;
  position: Position;
}

interface Expected {
  /** By default, each is as it was. */
  thread?: string;
  said?: Said;
  /** The positions that it may start from, before the files are read. */
  positions?: Position[];
  /** The checkpoint that it goes back to, over all the work since. */
  returnsTo?: Saved;
  /** Where the parts that belong to a checkpoint come from. Null when they are a mix. */
  rest?: SessionState | null;
  keepsRequests?: true;
}

interface Write {
  before: Side;
  after: Side;
  safety: Saved;
  source: string;
  /** The session before and after it. */
  shown: readonly [SessionState, SessionState];
}

type Call = (options: { stage: "preview" | "apply"; take?: string[] }) => Promise<Outcome>;

export class Writer {
  private readonly stacks = { undo: [] as Write[], redo: [] as Write[] };

  constructor(private readonly observer: Observer) {}

  async restore(source: Saved, part?: "files" | "context" | number) {
    const { observer } = this;
    const { thread } = observer;
    const known = Object.keys({ ...source.files, ...observer.files });
    const differing = changedPaths(source.files, observer.files);
    const paths = typeof part === "number" ? [differing[part % differing.length] ?? known[0]!] : [];
    const only = typeof part === "string" ? part : undefined;
    const hasState = part === undefined || part === "context";
    const said = joined(thread.said, source.said);
    const isNewer = !same(said, source.said);
    await this.write(
      part === undefined ? "restore" : `restore ${only ?? "path"}`,
      ({ stage }) => observer.session.call("restore", { ref: source.checkpoint.id, only, paths, stage }),
      {
        ...(hasState && { said, positions: [source.position], rest: source.checkpoint }),
        returnsTo: part === undefined || part === "files" ? source : undefined,
      },
    );
    if (hasState && isNewer) observer.meet("a restore keeps what was said");
  }

  revertCheckpoint({ checkpoint }: Saved) {
    const what = { kind: "checkpoint", ref: checkpoint.id } as const;
    return this.write("revert", (options) => this.observer.session.call("revert", { what, ...options }), {});
  }

  async revertTurn({ id, completed, isClean }: Turn) {
    const { observer } = this;
    const before = observer.shown.agent.tasks;
    const what = { kind: "turn", ref: id } as const;
    const isDone = await this.write(
      "revert turn",
      (options) => observer.session.call("revert", { what, ...options }),
      { rest: null },
    );
    if (!isDone || !isClean) return;
    for (const { title, status } of observer.shown.agent.tasks) {
      const old = before.find((task) => task.title === title);
      if (completed.includes(title)) {
        assert.equal(status, "pending", `${title} is still done`);
        observer.meet("undoing a turn reopens its tasks");
      } else if (old && title.startsWith("todo"))
        assert.equal(status, old.status, `${title} was another turn's`);
    }
  }

  async applyChange(source: Saved, which: number) {
    const { session, files } = this.observer;
    const paths = changedPaths(source.files, files);
    const path = paths[which % paths.length];
    if (!path) return;
    const sides = {
      from: { kind: "checkpoint", ref: source.checkpoint.id },
      to: { kind: "folder" },
    } as const;
    await this.write(
      "apply change",
      (options) => session.call("applyChange", { ...sides, path, reverse: true, ...options }),
      { keepsRequests: true },
    );
  }

  /** Git is there only for this write, since it makes every action slower. */
  async reapply(change: () => Promise<unknown>) {
    const { observer } = this;
    const { session } = observer;
    await observer.followPlan();
    shell(session, "git init -q && git add -A && git commit -qm Start");
    await change();
    await observer.active(() => session.call("save"));
    const source = observer.pick(0);
    await change();
    await this.write(
      "reapply",
      (options) => session.call("reapply", { ref: source.checkpoint.id, ...options }),
      {
        positions: [source.position],
        rest: source.checkpoint,
      },
    );
    session.remove(".git");
  }

  async fork(from?: Saved) {
    const { observer } = this;
    const { said, position } = observer.thread;
    const name = observer.fresh("thread").replace(" ", "-");
    await this.write(
      from ? "fork from" : "fork",
      ({ stage }) => observer.session.call("fork", { name, from: from?.checkpoint.id, stage }),
      {
        thread: name,
        said: joined(said, from?.said ?? said),
        positions: [from?.position ?? position],
        rest: from?.checkpoint,
      },
    );
  }

  async switchThread(which: number) {
    const [name, other] = this.otherThread(which) ?? [];
    if (!name || !other) return this.fork();
    await this.write("switch", ({ stage }) => this.observer.session.call("switchThread", { name, stage }), {
      thread: name,
      said: other.said,
      positions: [other.position],
      rest: other.left,
    });
  }

  async merge(which: number, state: StateStrategy) {
    const { observer } = this;
    const [name, theirs] = this.otherThread(which) ?? [];
    if (!name || !theirs) return this.fork();
    const ours = observer.thread;
    const sides = { preserve: [ours], overwrite: [theirs], merge: [ours, theirs], error: [ours, theirs] }[
      state
    ];
    const said = state === "preserve" ? ours.said : joined(ours.said, theirs.said);
    const bringsNotes = !same(said, ours.said);
    const isDone = await this.write(
      "merge",
      (options) => observer.session.call("merge", { name, state, ...options }),
      {
        said,
        positions: sides.map(({ position }) => position),
        rest: { preserve: undefined, overwrite: theirs.left, merge: null, error: null }[state],
      },
    );
    if (isDone && bringsNotes) observer.meet("a merge brings what was said");
  }

  async reverse(way: "undo" | "redo") {
    const { observer } = this;
    const last = this.stacks[way].at(-1);
    if (!last) return assert.rejects(observer.session.call(way), { code: "NOTHING_TO_DO" });
    const { before, after, safety } = last;
    const call: Call = ({ stage }) => observer.session.call(way, { stage });
    if (before.thread !== after.thread) {
      const { said, position, left } = observer.threads.get(before.thread)!;
      return void (await this.write(way, call, {
        thread: before.thread,
        said,
        positions: [position],
        returnsTo: safety,
        rest: left,
      }));
    }
    const { said: now, position } = observer.thread;
    const left = takenBack(now, before.said, after.said);
    // What came from a checkpoint that has been deleted since may be nowhere else.
    const said = observer.saved.get(last.source)?.isPruned ? joined(left, now) : left;
    const isUnsure =
      [position, after.position].some(({ by }) => by === "other") ||
      !isSameStage(position.read, after.position.read);
    const hasMoved = position.phase !== after.position.phase || position.by !== after.position.by;
    const positions = isUnsure
      ? [before.position, position, { ...position, phase: before.position.phase, by: before.position.by }]
      : [hasMoved ? position : before.position];
    const rest = last.shown[1] === observer.shown ? last.shown[0] : null;
    const isDone = await this.write(way, call, { said, positions, returnsTo: safety, rest });
    if (isDone && !same(said, now)) observer.meet("an undo takes back what its write brought");
  }

  async prune(maxPerThread: string) {
    const { observer } = this;
    await observer.passive(async () => {
      await observer.session.call("setConfig", { key: "retention.maxPerThread", value: maxPerThread });
      const { removed } = await observer.session.call("prune");
      for (const id of removed) observer.saved.get(id)!.isPruned = true;
      if (removed.length > 0) observer.meet("prune");
    });
  }

  private otherThread(which: number) {
    const others = [...this.observer.threads].filter(([name]) => name !== this.observer.threadName);
    return others.at(-1 - (which % others.length));
  }

  /** Previews it, settles its conflicts, and applies it. False if there is nothing that it can do. */
  private async write(kind: string, call: Call, expected: Expected) {
    const { observer } = this;
    const { thread: old, files, isBehind, shown } = observer;
    const before = { thread: observer.threadName, said: old.said, position: old.position };
    const {
      thread: name = before.thread,
      said = before.said,
      positions = [before.position],
      rest = shown,
      returnsTo,
    } = expected;
    let preview: Outcome;
    try {
      preview = await call({ stage: "preview" });
    } catch (error) {
      if (kind.startsWith("revert") && hasCode(error, "NOTHING_TO_DO", "UNKNOWN_REF", "CONTENT_REMOVED"))
        return false;
      throw error;
    }
    const take = preview.conflicts.filter(({ inState }) => !inState).map(({ path }) => path);
    if (take.length > 0) preview = await call({ stage: "preview", take });
    if (preview.conflicts.length > 0) return false;
    const outcome = await call({ stage: "apply", ...(take.length > 0 && { take }) });
    assert.ok(outcome.applied);
    observer.disturbances++;
    observer.meet(kind);

    if (!observer.threads.has(name)) observer.threads.set(name, new Thread());
    observer.threadName = name;
    const { thread } = observer;
    await observer.look();
    const changed = changedPaths(files, observer.files);
    const reading = readingOf(observer.files);
    const { phase } = observer.shown.workflow;
    // An edit from before the write that was not yet followed may still count as one.
    const mayBeBehind = isBehind || (name !== before.thread && same(readingOf(files), reading));
    const causes = mayBeBehind ? (["write", "edit"] as const) : (["write"] as const);
    const sourceFiles = observer.saved.get(outcome.source.id)?.files ?? {};
    const hasOtherFiles =
      /^(restore context|reapply|merge)$/.test(kind) && changedPaths(sourceFiles, observer.files).length > 0;
    // Only the stages of the files lie on the way to one another.
    const isShut = ({ phase: to }: Position) =>
      hasOtherFiles &&
      gatesBetween(observer.gated, before.position.phase, to).some(
        (gate) => gate === to || rankOf(to) <= rankOf("Implementation"),
      );
    const allowed = positions.map((from) => (isShut(from) ? before.position : from));
    const ways = allowed.flatMap((from) =>
      causes.map((cause) => ({ from, cause, phases: phasesAfter(observer.gated, from, reading, cause) })),
    );
    observer.assertPhase(ways.flatMap(({ phases }) => phases));
    const [position, ...others] = ways
      .filter(({ phases }) => phases.includes(phase))
      .map(({ from, cause }) => followed(from, reading, cause, phase));
    const isSure = others.every((each) => same(each, position));
    thread.position = isSure ? position! : { ...position!, by: "other", isWaiting: true };
    thread.said = said;
    // Such a write leaves the files to be followed later.
    const isStillBehind = isBehind && outcome.stateAfter.workflow.phase !== phase;
    if (isStillBehind) thread.position = before.position;

    if (name === before.thread) {
      if (changed.length > 0 && !expected.keepsRequests) observer.lapse("a write", returnsTo);
      if (thread.position.phase !== before.position.phase) observer.lapse("a change of phase", returnsTo);
    }
    for (const { permits, rejections } of [old, thread]) {
      for (const permit of permits.values()) permit.mayBeGone = true;
      for (const rejection of rejections.values()) rejection.changedBy = "write";
    }
    if (!same(readingOf(files), reading)) {
      for (const { stateAfter } of [preview, outcome]) {
        assertFollowsFile(stateAfter, observer.files);
        assert.equal(stateAfter.workflow.phase, phase);
      }
      if (!same(readingOf(files)?.tasks ?? [], reading?.tasks ?? []))
        observer.meet("a write changes the task list");
      if (!isSameStage(readingOf(files), reading))
        observer.meet(
          thread.position.by === "person" ? "a write leaves a person's phase" : "the phase follows a write",
        );
    }
    for (const { stateAfter } of [preview, outcome]) assertSaid(stateAfter, said, observer.copied);

    if (rest) assertSameRest(observer.shown, rest, said);
    old.left = shown;

    const after = { thread: name, said, position: thread.position };
    if (!observer.saved.has(outcome.safety!)) {
      const checkpoint = await observer.session.call("show", { ref: outcome.safety! });
      observer.saved.set(checkpoint.id, {
        ...before,
        checkpoint,
        files,
        base: observer.saved.get(checkpoint.parent!),
      });
    }
    const safety = observer.saved.get(outcome.safety!)!;
    const keepsLater =
      /^(un|re)do$/.test(kind) && name === before.thread && !same(returnsTo?.files, observer.files);
    const later = keepsLater ? standing(safety).filter((each) => !standing(returnsTo!).includes(each)) : [];
    const order = [...observer.saved.values()];
    const keeps = later.find((each) => each.isApproved && order.indexOf(each) > order.indexOf(returnsTo!));
    if (keeps) observer.meet("an undo keeps approved work");
    await observer.noteCheckpoints(() => ({
      ...after,
      ...(returnsTo && { base: returnsTo, isReturn: true, keeps }),
    }));
    observer.assertRest();

    const write = {
      before,
      after,
      safety,
      source: outcome.source.id,
      shown: [shown, observer.shown] as const,
    };
    if (kind === "undo" || kind === "redo") this.stacks[kind].pop();
    else this.stacks.redo = [];
    this.stacks[kind === "undo" ? "redo" : "undo"].push(write);
    return true;
  }
}

/** Compares the parts that belong to a checkpoint. An agent's tasks and step show only where no file lists any. */
function assertSameRest(actual: SessionState, expected: SessionState, said: Said) {
  const isAgents = (text: string) => /^(agent|todo)/.test(text) && !said.has(text);
  const hasList = [actual, expected].some(({ agent }) => agent.tasks[0]?.title.startsWith("text"));
  const restOf = ({ workflow, agent, channels }: SessionState) => ({
    decisions: workflow.decisions
      .filter(({ text }) => isAgents(text))
      .map(({ text }) => text)
      .sort(),
    memory: agent.memory.filter(isAgents),
    tasks: hasList ? [] : agent.tasks.filter(({ title }) => isAgents(title)),
    step: hasList ? null : workflow.step,
    session: agent.session,
    prompt: agent.prompt,
    channels,
  });
  assert.deepEqual(restOf(actual), restOf(expected));
}
