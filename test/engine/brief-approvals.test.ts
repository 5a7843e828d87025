import assert from "node:assert/strict";
import { fieldOf, sectionOf, says } from "../support/brief";
import { useEngine } from "../support/engine";
import { Agent, undoTurn } from "../turns/rig";
import { MARKER, plan, spec, tasks, TASKS } from "./spec-kit";

describe("approvals, decisions and tasks in a brief", () => {
  const open = useEngine();

  async function asked(phase?: string) {
    const session = open({ ".checkpoint.json": '{ "gates": ["Review"] }' });
    await session.save("Start");
    const agent = new Agent(session);
    const turn = await says(agent, "Build a store", "Built.", { "store.ts": "one" });
    await session.save("Built");
    await session.call("requestGate", { text: "Ready?", phase });
    const brief = async (ref?: string) => (await session.call("brief", { ref })).text;
    const approval = async (ref?: string) => fieldOf(await brief(ref), "Approval");
    return { session, agent, turn, brief, approval };
  }

  it("say that a request has lapsed and why, but not at a checkpoint where it was waiting", async () => {
    const { session, approval } = await asked();
    await session.save("Waiting");
    await session.call("restore", { ref: "Start" });
    assert.equal(
      await approval(),
      "lapsed unanswered when the files were changed by the restore, so going ahead needs a new request: Ready?",
    );
    assert.equal(await approval("Waiting"), "waiting for the user's answer: Ready?");
  });

  it("count the other requests that wait", async () => {
    const { session, approval } = await asked();
    await session.call("requestGate", { text: "And the logo?" });
    assert.equal(await approval(), "waiting for the user's answer (with 1 more): Ready?");
  });

  it("say that an approval no longer opens its phase, also before anyone has tried to enter it", async () => {
    const { session, agent, approval } = await asked();
    await session.call("answerGate", { approved: true });
    await session.save("Approved");
    assert.equal(await approval(), "approved, which opens Review: Ready?");
    await says(agent, "Rework it", "Reworked.", { "store.ts": "two" });
    const lapsed = "approved, but that lapsed when store.ts changed, so Review needs a new request: Ready?";
    assert.equal(await approval(), lapsed);
    await assert.rejects(session.call("setPhase", { phase: "Review" }), { code: "GATE_PENDING" });
    assert.equal(await approval(), lapsed);
    assert.doesNotMatch((await approval("Approved"))!, /lapsed/);
  });

  for (const write of ["a restore", "an undo of the turn"]) {
    it(`say that ${write} took approved work back`, async () => {
      const { session, turn, brief, approval } = await asked("Review");
      await session.call("answerGate", { approved: true });
      assert.equal(await approval(), "approved: Ready?");
      if (write === "a restore") {
        await session.call("restore", { ref: "Start" });
        await says(new Agent(session, "next"), "Start afresh", "Started.");
      } else await undoTurn(session, turn);
      assert.equal(await approval(), "approved (work that it covered has been undone since): Ready?");
      assert.match(await brief(), /- Approved: Ready\? \(work that it covered has been undone since\)\n/);
    });
  }

  it("do not say so of a restore to the files that were approved", async () => {
    const { session, brief } = await asked("Review");
    await session.call("answerGate", { approved: true });
    session.write({ "later.ts": "later" });
    await session.save();
    await session.call("restore", { ref: "Built" });
    assert.doesNotMatch(await brief(), /undone since/);
  });

  it("keep a rejection's note and the user's decisions through later approvals and an agent's many decisions", async () => {
    const { session, brief } = await asked();
    await session.call("answerGate", { approved: true });
    await session.call("requestGate", { text: "A long account of the work. ".repeat(40) });
    await session.call("answerGate", { approved: false, note: "No servers, please" });
    await session.call("decide", { text: "Use tabs" });
    await session.call("requestGate", { text: "Now?" });
    await session.call("answerGate", { approved: true });
    const decisions = Array.from({ length: 100 }, (_, n) => `Number ${n}. ${"Because. ".repeat(20)}`);
    await session.call("save", { context: { workflow: { decisions } } });
    const section = sectionOf(await brief(), "Decisions");
    assert.match(section, /Number 99\./);
    assert.match(section, /- Use tabs\n- Rejected: A long .* — No servers, please\n.*- and \d+ more$/s);
  });

  it("keep a task that the user added behind a long followed list", async () => {
    const list = Array.from({ length: 200 }, (_, n) => `- [ ] T${n} ${"Do this. ".repeat(10)}\n`).join("");
    const session = open({ ...MARKER, ...spec, ...plan, [TASKS]: list });
    await session.save();
    const shown = (await session.call("overview")).agent.tasks;
    await session.call("editSession", { agent: { tasks: [...shown, { title: "Ask legal" }] } });
    const section = sectionOf((await session.call("brief")).text, "Open tasks");
    assert.match(section, /T0 .*- \[ \] Ask legal \(added by the user\)\n- and \d+ more$/s);
  });

  it("say that a followed list is finished, and keep its title from later work", async () => {
    const session = open({ ...MARKER, ...spec, ...plan, ...tasks(1) });
    await session.save();
    const fields = async () => {
      const { text } = await session.call("brief");
      return ["Goal", "Continue with", "Tasks"].map((name) => fieldOf(text, name));
    };
    const agent = new Agent(session);
    await says(agent, "Do the next task", "Done.", tasks(2));
    assert.deepEqual(await fields(), ["Sign in", "T003 Form", undefined]);
    await says(agent, "And the last", "Done.", { [TASKS]: `${tasks(3)[TASKS]}- [ ]* T004 Polish\n` });
    assert.deepEqual(await fields(), ["Sign in", undefined, "3 of 4 done, and no required one is left"]);
    await says(new Agent(session, "next"), "Fix the crash in the parser", "Fixed.", { "parser.ts": "p" });
    assert.equal((await fields())[0], "Fix the crash in the parser");
  });
});
