// The steps of a random session with phases, gates, task files and threads.
import fc from "fast-check";
import { DEFAULT_PHASES } from "../../../src/model/session-state";
import { STATE_STRATEGIES } from "../../../src/model/travel";
import type { Session } from "../../support/engine";
import { stepsOf } from "../step";
import { Agents } from "./agents";
import { Observer } from "./observer";
import { Person } from "./person";
import { FEATURES, FILE_EDITS, POINTER, pointerTo } from "./spec-files";
import { Writer } from "./writer";

export async function openPlayers(session: Session, gated: string[], met: Set<string>) {
  const phases = DEFAULT_PHASES.map((name) => ({ name, gated: gated.includes(name) }));
  session.write({ ".checkpoint.json": JSON.stringify({ phases }), [POINTER]: pointerTo(FEATURES[0]) });
  const observer = new Observer(session, gated, met);
  await observer.passive(() => session.call("save"));
  return {
    observer,
    person: new Person(observer),
    agents: new Agents(observer),
    writer: new Writer(observer),
  };
}

export const gatedPhases = fc.constantFrom<string[]>(
  [],
  ["Architecture"],
  ["Implementation"],
  ["Implementation"],
  ["Implementation", "Review"],
  ["Architecture", "Implementation"],
);

const step = stepsOf<Awaited<ReturnType<typeof openPlayers>>>();
const maybe = <T>(value: fc.Arbitrary<T>) => fc.option(value, { freq: 2, nil: undefined });
const index = fc.nat(20);
const flag = fc.boolean();
const phase = fc.constantFrom(...DEFAULT_PHASES);
const list = fc.constantFrom("decisions", "tasks", "tasks", "memory");
const edit = fc.constantFrom("advance", "advance", "advance", "tick", "code", ...FILE_EDITS);
const strategy = fc.constantFrom("merge", ...STATE_STRATEGIES);

const letGoOn = step(2, "approve, let an agent go on, and request", [], async ({ person, agents }) => {
  await person.workUpToGate({ stopsShort: true });
  await person.request();
  await person.answer(0, "approve");
  await agents.edit("code", 0);
  await agents.edit("advance", 0);
  await agents.stop();
  await person.request();
});
const spoil = step(1, "approve, reword, and enter", [index], async ({ person }, which) => {
  await person.workUpToGate({ stopsShort: true });
  await person.request();
  const request = await person.answer(0, "approve");
  await person.edit("reword", which);
  await person.setPhase(request?.gate.phase ?? "Implementation");
});
const refuse = step(1, "work up to a gate, and reject", [], async ({ person, observer }) => {
  await person.workUpToGate();
  await observer.followPlan();
  await person.answer(0, "reject");
  await observer.followPlan();
});

/** Most sessions begin at their first gate, since later steps seldom find one that is still shut. */
export const workflowOpening = fc.option(fc.oneof(letGoOn.arbitrary, spoil.arbitrary, refuse.arbitrary), {
  freq: 6,
});

export const anyWorkflowStep = fc.oneof(
  step(
    10,
    "edit, and maybe follow",
    [edit, index, flag],
    async ({ person, observer }, what, which, follows) => {
      await person.edit(what, which);
      if (follows) await observer.followPlan();
    },
  ),
  step(2, "follow", [], ({ observer }) => observer.followPlan()),
  step(1, "save", [], ({ person }) => person.save()),
  step(4, "phase", [phase], ({ person }, to) => person.setPhase(to)),
  step(4, "add", [list], ({ person }, to) => person.add(to)),
  step(3, "remove or reword", [list, index, flag], ({ person }, ...args) => person.remove(...args)),
  step(3, "tick", [index], ({ person }, which) => person.tick(which)),

  step(3, "request", [maybe(phase)], ({ person }, to) => person.request(to)),
  step(
    5,
    "answer",
    [fc.nat(1), fc.constantFrom("approve", "approve", "approve", "reject", "review")],
    ({ person }, ...args) => person.answer(...args),
  ),
  step(3, "request, maybe edit, and approve", [maybe(phase), maybe(edit)], async ({ person }, to, what) => {
    await person.request(to);
    if (what) await person.edit(what, 0);
    await person.answer(0, "approve");
  }),
  step(2, "approve, edit, and enter", [edit, index], async ({ person }, what, which) => {
    await person.request();
    const request = await person.answer(0, "approve");
    await person.edit(what, which);
    await person.setPhase(request?.gate.phase ?? "Implementation");
  }),
  step(
    3,
    "work up to a gate, and answer",
    [fc.constantFrom("approve", "reject"), maybe(edit)],
    async ({ person, observer }, way, what) => {
      await person.workUpToGate();
      await observer.followPlan();
      await person.answer(0, way);
      if (what) await person.edit(what, 0);
      await observer.followPlan();
    },
  ),
  letGoOn,
  spoil,
  step(2, "work, request, reject and restore", [edit], async ({ person, observer, writer }, what) => {
    await person.edit(what, 0);
    await person.request();
    const request = await person.answer(0, "reject");
    await writer.restore(observer.saved.get(request!.gate.since)!);
  }),

  step(3, "agent edits", [edit, index], ({ agents }, ...args) => agents.edit(...args)),
  step(2, "agent writes todos", [flag], ({ agents }, repeats) => agents.writeTodos(repeats)),
  step(2, "agent stops", [], ({ agents }) => agents.stop()),
  step(2, "plan mode", [flag], ({ agents }, isOn) => agents.planMode(isOn)),
  step(3, "no specs, a phase, then plan mode", [phase, flag], async ({ person, agents }, to, isOn) => {
    await person.removeSpecs();
    await person.setPhase(to);
    await agents.planMode(isOn);
  }),
  step(3, "maybe add, then a new conversation", [maybe(list)], async ({ person, agents }, to) => {
    if (to) await person.add(to);
    await agents.newConversation();
  }),
  step(1, "handoff", [], ({ agents }) => agents.handoff()),
  step(1, "agent decides", [], ({ agents }) => agents.decide()),
  step(1, "agent sets phase", [phase], ({ person }, to) => person.setPhase(to, true)),
  step(
    3,
    "agent reports",
    [fc.constantFrom("tool", "context"), fc.option(index, { freq: 2 }), maybe(phase)],
    ({ agents }, ...args) => agents.report(...args),
  ),
  step(4, "turn, maybe hand off, and undo it", [edit, flag], async ({ agents, writer }, what, handsOff) => {
    await agents.stop();
    await agents.writeTodos(false);
    await agents.edit(what, 0);
    await (handsOff ? agents.handoff() : agents.stop());
    await writer.revertTurn(agents.turns.at(-1)!);
  }),

  step(4, "restore", [index], ({ observer, writer }, which) => writer.restore(observer.pick(which))),
  step(
    7,
    "restore part",
    [index, fc.oneof(fc.constant("files"), fc.constant("context"), index)],
    ({ observer, writer }, which, part) => writer.restore(observer.pick(which), part),
  ),
  step(3, "revert checkpoint", [index], ({ observer, writer }, which) =>
    writer.revertCheckpoint(observer.pickChange(which)),
  ),
  step(
    1,
    "revert turn",
    [index],
    ({ agents: { turns }, writer }, which) =>
      turns.length > 0 && writer.revertTurn(turns[which % turns.length]!),
  ),
  step(3, "apply change", [index, index], ({ observer, writer }, which, path) =>
    writer.applyChange(observer.pick(which), path),
  ),
  step(5, "undo, and maybe redo", [flag], async ({ writer }, redoes) => {
    await writer.reverse("undo");
    if (redoes) await writer.reverse("redo");
  }),
  // An edit back to what was committed would count as git's own write.
  step(2, "reapply", [fc.constantFrom("advance", "tick", "reword", "code")], ({ person, writer }, what) =>
    writer.reapply(async () => {
      await person.edit(what, 0);
      await person.add("decisions");
    }),
  ),
  step(
    2,
    "write, have later work approved, undo and request",
    [index],
    async ({ observer, person, writer }, which) => {
      await writer.revertCheckpoint(observer.pickChange(which));
      await person.edit("code", which);
      await person.request(observer.shown.workflow.phase ?? undefined);
      await person.answer(0, "approve");
      await writer.reverse("undo");
      await person.request();
    },
  ),
  step(1, "redo", [], ({ writer }) => writer.reverse("redo")),
  step(3, "fork", [maybe(index)], ({ observer, writer }, from) =>
    writer.fork(from === undefined ? undefined : observer.pick(from)),
  ),
  step(2, "switch", [index], ({ writer }, which) => writer.switchThread(which)),
  step(2, "merge", [index, strategy], ({ writer }, ...args) => writer.merge(...args)),
  step(
    4,
    "work elsewhere, merge, and maybe undo",
    [list, edit, strategy, flag],
    async ({ observer, person, writer }, to, what, state, undoes) => {
      const home = observer.threadName;
      await writer.fork();
      await person.add(to);
      await person.edit(what, 0);
      await writer.switchThread([...observer.threads.keys()].slice(0, -1).reverse().indexOf(home));
      await person.add(to);
      await writer.merge(0, state);
      if (undoes) await writer.reverse("undo");
    },
  ),
  step(2, "prune, and request", [fc.constantFrom("1", "4")], async ({ person, writer }, count) => {
    await writer.prune(count);
    await person.request();
  }),
  step(1, "restart", [], ({ observer }) => observer.passive(() => observer.session.restart())),
);

/** What the sessions must meet for the test to mean something. */
export const WORKFLOW_CASES = [
  ...["restore", "restore context", "restore files", "restore path", "revert", "revert turn", "apply change"],
  ...["reapply", "undo", "redo", "fork", "fork from", "switch", "merge", "prune"],
  "a gate stays shut",
  "a lapsed request is refused",
  "a merge brings what was said",
  "a person's list outlasts a conversation",
  "a request after a restore",
  "a request lapses by a change of phase",
  "a request lapses by a write",
  "a request since a phase was set",
  "a request since an approval",
  "a request since before a detected phase",
  "a request since before an opened phase",
  "a restore keeps what was said",
  "a write changes the task list",
  "a write leaves a person's phase",
  "an approval lapses",
  "an approval opens a phase",
  "an undo keeps approved work",
  "an undo takes back what its write brought",
  "changed files are not approved",
  "files wait after a rejection",
  "files wait at a gate",
  "plan mode leaves a person's phase",
  "the phase follows a write",
  "undoing a turn reopens its tasks",
];
