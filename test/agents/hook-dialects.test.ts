import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { identifyCaller } from "../../src/agents/hooks/caller";
import { Payload } from "../../src/agents/hooks/payload";
import { readPayload } from "../../src/agents/hooks/read-payload";
import { SUBSCRIPTIONS } from "../../src/agents/hooks/subscriptions";
import { translate } from "../../src/agents/hooks/translate";
import { agentEventSchema } from "../../src/model/agent-event";
import { AGENTS, type AgentName } from "../../src/model/agents";
import { useScratch } from "../support/scratch";
import { claude, codex, copilotCli, copilotInEditor, cursor, gemini } from "./hook-payloads";

const FOLDER = "/project";

/** As the engine would get them, without the fields that are absent. */
function eventsOf(named: AgentName, fields: object | undefined, env = {}) {
  const payload = new Payload(fields);
  const { events } = translate(identifyCaller(payload, named)!, payload, FOLDER, env);
  return JSON.parse(JSON.stringify(events.map((event) => agentEventSchema.parse(event))));
}

const whatOf = (named: AgentName, fields: object | undefined, env = {}) =>
  eventsOf(named, fields, env)[0]?.what;

describe("hook dialects", () => {
  const makeScratch = useScratch();
  const { tool, event } = claude(FOLDER);

  it("understands each subscribed event, even with fields missing or of the wrong type", () => {
    const wrong = {
      session_id: {},
      prompt: 7,
      model: " ",
      tool_name: [],
      tool_input: "{",
      transcript_path: 1,
    };
    for (const agent of AGENTS)
      for (const { event: hook_event_name } of SUBSCRIPTIONS[agent])
        for (const fields of [{}, wrong]) {
          const events = eventsOf(agent, { hook_event_name, trigger: "manual", ...fields });
          assert.equal(events.length, 1, `${agent} ${hook_event_name}`);
          if (/stop|end|AfterAgent|Pre|BeforeTool/i.test(hook_event_name))
            assert.equal(events[0].takesContext, false);
        }
  });

  it("gives the same event whichever configuration ran the hook", () => {
    for (const agent of [cursor, codex, copilotCli, copilotInEditor].map((speak) => speak(FOLDER)))
      for (const payload of [
        agent.prompt("Hi"),
        agent.edited("a"),
        agent.afterShell("ls", 0),
        ...agent.stop("Bye"),
      ]) {
        assert.deepEqual(eventsOf("claude", payload), eventsOf(agent.agent, payload));
        assert.equal(eventsOf("claude", payload)[0].agent, agent.agent);
      }
  });

  it("reads exit codes, and guesses none", () => {
    for (const agent of [claude, codex, gemini, cursor, copilotCli, copilotInEditor].map((speak) =>
      speak(FOLDER),
    ))
      for (const code of [0, 2])
        assert.equal(whatOf(agent.agent, agent.afterShell("ls", code)).exitCode, code);
    const command = "npm test";
    const unknown: [AgentName, object][] = [
      ["claude", tool("PostToolUse", "Bash", { command, run_in_background: true })],
      ["claude", tool("PostToolUse", "Bash", { command }, { tool_response: { interrupted: true } })],
      [
        "claude",
        tool("PostToolUseFailure", "Bash", { command }, { error: "Exit code 130", is_interrupt: true }),
      ],
      ["codex", tool("PostToolUse", "Bash", { command }, { tool_response: "output\nExit code: 0\n" })],
      ["copilot", tool("PostToolUse", "run_in_terminal", { command }, { tool_response: "3 passing" })],
      ...["Output: x\nSignal: 9\nProcess Group PGID: 4", "Command was cancelled by user."].map(
        (llmContent): [AgentName, object] => [
          "gemini",
          tool("AfterTool", "run_shell_command", { command }, { tool_response: { llmContent } }),
        ],
      ),
    ];
    for (const [agent, payload] of unknown) assert.equal(whatOf(agent, payload).exitCode, null);
  });

  it("names every file of a patch, and none from its content", () => {
    const command =
      "*** Add File: a b.txt\r\n+*** Add File: no\n*** Update File: c\n*** Move to: d/e\n*** Delete File: /f";
    assert.deepEqual(whatOf("codex", tool("PostToolUse", "apply_patch", { command })).paths, [
      "/project/a b.txt",
      "/project/c",
      "/project/d/e",
      "/f",
    ]);
  });

  it("follows Claude's task tools", () => {
    const after = (name: string, input: object, tool_response: object) =>
      whatOf("claude", tool("PostToolUse", name, input, { tool_response }));
    assert.deepEqual(after("TaskCreate", { subject: "A" }, { task: { id: 1 } }), {
      kind: "task",
      id: "1",
      title: "A",
    });
    assert.equal(
      after("TaskUpdate", { taskId: "1", status: "deleted" }, { success: true }).status,
      "deleted",
    );
    assert.equal(
      after("TaskUpdate", { taskId: "1", status: "completed" }, { success: false }).kind,
      "activity",
    );
    assert.deepEqual(
      after("TaskList", {}, { tasks: [{ id: "1", subject: "A", status: "completed" }] }).tasks,
      [{ id: "1", title: "A", status: "completed" }],
    );
  });

  it("follows plan mode and plans", () => {
    assert.equal(
      eventsOf("claude", event("UserPromptSubmit", { permission_mode: "plan" }))[0].planMode,
      true,
    );
    const [left] = eventsOf(
      "claude",
      tool("PostToolUse", "ExitPlanMode", { plan: "P" }, { permission_mode: "plan" }),
    );
    assert.deepEqual([left.what, left.planMode], [{ kind: "plan-mode", isOn: false, plan: "P" }, undefined]);

    const [stop] = codex(FOLDER).stop("Here:\n<proposed_plan>\nP\n</proposed_plan>");
    assert.deepEqual(whatOf("codex", stop), { kind: "plan-mode", isOn: true, plan: "P" });
    assert.equal(eventsOf("codex", stop)[1].what.kind, "turn-end");

    const scratch = makeScratch({ "plans/p.md": "P", "outside.md": "no" });
    const exit = (plan_filename: string, llmContent: string) =>
      whatOf(
        "gemini",
        tool("AfterTool", "exit_plan_mode", { plan_filename }, { tool_response: { llmContent } }),
        {
          GEMINI_PLANS_DIR: scratch.path("plans"),
        },
      );
    assert.deepEqual(exit("p.md", "Plan approved."), { kind: "plan-mode", isOn: false, plan: "P" });
    assert.deepEqual(exit("../outside.md", "Plan rejected."), { kind: "plan-mode", isOn: true });
  });

  it("ends a turn that failed or was interrupted", () => {
    for (const payload of [
      event("StopFailure"),
      event("Interrupt"),
      cursor(FOLDER).event("stop", { status: "aborted" }),
    ])
      assert.equal(whatOf("claude", payload).kind, "turn-end");
  });

  it("passes over Gemini's automatic PreCompress, and gives a subagent no context", () => {
    assert.deepEqual(eventsOf("gemini", event("PreCompress", { trigger: "auto" })), []);
    assert.equal(
      eventsOf("claude", tool("PostToolUse", "Read", {}, { agent_id: "a" }))[0].takesContext,
      false,
    );
  });

  it("takes neither a prompt nor a todo list from a subagent, in any dialect", () => {
    for (const agent of [claude(FOLDER), codex(FOLDER), copilotInEditor(FOLDER)]) {
      for (const payload of [agent.prompt("Look at one file"), agent.todos("Read", "Report")]) {
        const [{ what, takesContext }] = eventsOf(agent.agent, { ...payload, agent_id: "a" });
        assert.deepEqual([what, takesContext], [{ kind: "activity" }, false]);
      }
    }
  });

  it("reads a payload that arrives a byte at a time", async () => {
    const json = String.raw`{"a":{"b":"}"},"prompt":"é😀 \"\\ \u00e9 {"}`;
    for (const bytes of [
      Buffer.from(json),
      Buffer.from(`\ufeff${json}`, "utf16le"),
      Buffer.from(`\ufeff${json}`, "utf16le").swap16(),
    ]) {
      const payload = await readPayload(Readable.from([...bytes].map((byte) => Buffer.of(byte))));
      assert.equal(payload.string("prompt"), 'é😀 "\\ é {');
    }
  });
});
