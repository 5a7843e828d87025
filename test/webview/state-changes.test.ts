import assert from "node:assert/strict";
import { emptySessionState, type SessionState } from "../../src/model/session-state";
import { stateChanges } from "../../src/model/wording/state-changes";

function changed(setBefore: (state: SessionState) => void, setAfter: (state: SessionState) => void) {
  const [before, after] = [emptySessionState(), emptySessionState()];
  setBefore(before);
  setAfter(after);
  return stateChanges(before, after, { gate_1: "Ship it?" }).flatMap(({ subject, values }) =>
    values.map(
      (value) => `${subject}${value.name ? ` ${value.name}` : ""}: ${value.before} > ${value.after}`,
    ),
  );
}

describe("changes of session state", () => {
  it("names every part that differs", () => {
    const lines = changed(
      (state) => {
        state.workflow.phase = "Planning";
        state.agent.memory = ["OLD.md", "KEPT.md"];
        state.agent.tasks = [{ title: "Parse", status: "pending" }];
        state.channels = { score: 1 };
      },
      (state) => {
        state.workflow = {
          phase: "Testing",
          step: { index: 2, total: 5, title: "Cover it" },
          decisions: [{ text: "Use SQL", at: "2025-01-01T00:00:00Z" }],
          gate: { id: "gate_1", status: "pending", note: null },
        };
        const tasks = [{ title: "Parse", status: "completed" as const }];
        state.agent = { name: "claude", session: "s1", model: "m", prompt: "Go", tasks, memory: ["KEPT.md"] };
        state.channels = { score: null };
      },
    );
    assert.deepEqual(lines, [
      "Phase: Planning > Testing",
      "Step: null > 2 of 5: Cover it",
      "Decisions: null > Use SQL",
      "Gate Ship it?: null > pending",
      "Agent: null > Claude Code",
      "Session: null > s1",
      "Model: null > m",
      "Prompt: null > Go",
      "Tasks Parse: to do > done",
      "Memory: OLD.md > null",
      "Channels score: 1 > null",
    ]);
  });

  it("does not call a request removed when a later one follows it", () => {
    const lines = changed(
      (state) => (state.workflow.gate = { id: "gate_0", status: "approved", note: null }),
      (state) => (state.workflow.gate = { id: "gate_1", status: "pending", note: null }),
    );
    assert.deepEqual(lines, ["Gate Ship it?: null > pending"]);
  });

  it("sees no change in a new order", () => {
    const tasks = [
      { title: "Test", status: "pending" as const },
      { title: "Test", status: "completed" as const },
    ];
    const lines = changed(
      (state) => Object.assign(state, { channels: { a: { x: 1, y: 2 } }, agent: { ...state.agent, tasks } }),
      (state) =>
        Object.assign(state, {
          channels: { a: { y: 2, x: 1 } },
          agent: { ...state.agent, tasks: tasks.toReversed() },
        }),
    );
    assert.deepEqual(lines, []);
  });
});
