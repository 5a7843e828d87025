import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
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
    const { folder } = makeScratch();
    for (const agent of [cursor, codex, copilotCli, copilotInEditor].map((speak) => speak(folder)))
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
      speak(makeScratch().folder),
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

  it("takes Codex's mode and plan from its log, and only those of this turn", () => {
    const agent = codex(makeScratch().folder);
    const turn = (collaboration_mode_kind: string, plan?: string) => {
      const prompt = agent.prompt("Think");
      agent.logged("start", { collaboration_mode_kind });
      if (plan) agent.logged("plan", { item: { text: plan } });
      return [prompt, agent.edited("a"), ...agent.stop("Here")]
        .flatMap((payload) => eventsOf("codex", payload))
        .map(({ what, planMode }) => what.plan ?? planMode ?? what.kind);
    };
    assert.deepEqual(turn("plan", "P\n"), [true, "edit", "P", "turn-end"]);
    assert.deepEqual(turn("default"), [false, "edit", "turn-end"]);
    // The log lags or cannot be read, which does not show that plan mode has ended.
    assert.equal(eventsOf("codex", agent.prompt("Unlogged"))[0].planMode, undefined);
  });

  it("sees Gemini's plan mode in where it writes", () => {
    const agent = gemini(FOLDER);
    const modeAfter = (filePath: string) => {
      const write = agent.recorded("AfterTool write_file", {
        tool_response: { returnDisplay: { filePath } },
      });
      return eventsOf("gemini", write, { GEMINI_PLANS_DIR: "/plans" })[0].planMode;
    };
    assert.deepEqual([modeAfter("/plans/p.md"), modeAfter("/project/plans/p.md")], [true, false]);
  });

  it("follows Copilot CLI's plan mode, and keeps a plan that was not approved", () => {
    const scratch = makeScratch({ "../home/.copilot/session-state/copilot-1/plan.md": "P" });
    const agent = copilotCli(scratch.folder);
    const modeAt = (kind: string) => eventsOf("copilot", agent.recorded(kind), scratch.env)[0].planMode;
    assert.deepEqual([modeAt("UserPromptSubmit [[PLAN]]"), modeAt("UserPromptSubmit")], [true, false]);
    const exit = (changes = {}) =>
      whatOf("copilot", agent.recorded("PostToolUse exit_plan_mode", changes), scratch.env);
    assert.deepEqual(exit(), { kind: "plan-mode", isOn: false, plan: "P" });
    assert.deepEqual(exit({ tool_result: { text_result_for_llm: "No." } }), {
      kind: "plan-mode",
      isOn: true,
      plan: "P",
    });
  });

  it("takes as the prompt only what the user typed", () => {
    const typed = "Read @.env\n\nand <hook_context>this</hook_context>\n\nplease";
    const added = `<hook_context>a\nb</hook_context>\n\n${typed}\n--- Content from referenced files ---\nKEY=1\n--- End of content ---`;
    assert.equal(whatOf("gemini", gemini(FOLDER).prompt(added)).prompt, typed);
    assert.equal(
      whatOf("copilot", copilotCli(FOLDER).recorded("UserPromptSubmit [[PLAN]]")).prompt,
      "Think about sign-out",
    );
    assert.equal(whatOf("claude", claude(FOLDER).prompt("<task-notification> is what?")).kind, "prompt");
    assert.equal(
      whatOf("copilot", copilotCli(FOLDER).prompt("<system_notification> is what?")).kind,
      "prompt",
    );
  });

  it("takes no prompt from an agent that wakes itself", () => {
    const { prompt } = copilotCli(FOLDER);
    const payloads: [AgentName, object][] = [
      ["claude", claude(FOLDER).recorded("UserPromptSubmit <task-notification>")],
      [
        "copilot",
        prompt(
          '<system_notification>\nShell command "x" (shellId: 0) has completed successfully.\n</system_notification>',
        ),
      ],
      [
        "copilot",
        prompt("You have not yet marked the task as complete using the task_complete tool. If you were"),
      ],
    ];
    for (const [agent, payload] of payloads) {
      const [{ what, planMode }] = eventsOf(agent, payload);
      assert.deepEqual([what, planMode], [{ kind: "continue" }, agent === "claude" ? false : undefined]);
    }
  });

  it("reads Copilot CLI's background commands, replacements and servers' tools", () => {
    const { recorded } = copilotCli(FOLDER);
    const tool_result = { text_result_for_llm: "<command started in background with shellId: 0>" };
    const started = whatOf("copilot", recorded("PostToolUse Bash", { tool_result }));
    assert.deepEqual([started.exitCode, started.isRunning], [null, true]);
    const edit = {
      ...recorded("PostToolUse Write"),
      tool_name: "Edit",
      tool_input: { path: "a", old_str: "1", new_str: "2" },
    };
    assert.deepEqual(whatOf("copilot", edit).replacements, [{ old: "1", new: "2" }]);
    const own = recorded("PostToolUse checkpoint-checkpoint_record_decision");
    assert.equal(whatOf("copilot", own).kind, "activity");
    assert.equal(whatOf("copilot", { ...own, tool_name: "files-write" }).kind, "tool-end");
  });

  it("names Gemini's first log of a session, and not the one that a resume starts", () => {
    const agent = gemini(makeScratch().folder);
    agent.stop("Done");
    const transcript_path = agent.logPath.replace(/session-\d+/, "session-9999");
    writeFileSync(transcript_path, "{}\n");
    writeFileSync(join(dirname(agent.logPath), "session-1999-01-01T00-00-00000000.jsonl"), "{}\n");
    for (const kind of ["SessionStart resume", "BeforeAgent"])
      assert.equal(
        eventsOf("gemini", agent.recorded(kind, { transcript_path }))[0].transcript,
        agent.logPath,
      );
  });

  it("does not take the log of another Gemini session whose chosen id begins alike", () => {
    const agent = gemini(makeScratch().folder, "feature_logout");
    agent.stop("Done");
    const [, transcript_path] = ["feature_login", "feature_logout"].map((sessionId, minute) => {
      const path = join(dirname(agent.logPath), `session-2030-01-01T00-0${minute}-feature_.jsonl`);
      writeFileSync(path, `${JSON.stringify({ sessionId })}\n`);
      return path;
    });
    const [{ transcript }] = eventsOf("gemini", agent.recorded("BeforeAgent", { transcript_path }));
    assert.equal(transcript, transcript_path);
  });

  it("takes as Gemini's closing message only the last thing that it said", () => {
    const agent = gemini(makeScratch().folder);
    agent.stop("Done.");
    const messageOf = (prompt_response: string) =>
      whatOf("gemini", agent.recorded("AfterAgent", { prompt_response })).message;
    assert.deepEqual(["I will look.\nDone.", "Not in the log.", "[no response text]"].map(messageOf), [
      "Done.",
      "Not in the log.",
      undefined,
    ]);
  });

  it("waits for Copilot CLI's log, and takes neither a subagent's message nor an earlier turn's", async () => {
    const agent = copilotCli(makeScratch().folder);
    agent.stop("Earlier");
    agent.log("prompt", {});
    agent.log("subagent's reply", {});
    assert.equal(
      whatOf("copilot", agent.recorded("Stop", { timestamp: new Date(0).toISOString() })).message,
      undefined,
    );

    const late = copilotCli(makeScratch().folder);
    const [stop] = late.stop("Late") as { timestamp: string }[];
    const writer = spawn("sh", ["-c", 'sleep 0.2; cat "$0" >> "$1"', late.logPath, agent.logPath]);
    assert.equal(whatOf("copilot", agent.recorded("Stop", { timestamp: stop.timestamp })).message, "Late");
    await once(writer, "close");
  });

  it("reads only the end of a log, and does without one that is damaged or is no file", () => {
    const agent = gemini(makeScratch().folder);
    const [stop] = agent.stop("Done");
    const model = () => eventsOf("gemini", stop)[0].model;
    appendFileSync(agent.logPath, Buffer.from('\xff\0"gemini"\n{"type":"gemini","model":"half', "latin1"));
    assert.equal(model(), "model-1");
    appendFileSync(agent.logPath, "\n".repeat(5_000_000));
    assert.equal(model(), undefined);
    for (const make of [mkdirSync, (path: string) => execFileSync("mkfifo", [path]), () => undefined]) {
      rmSync(agent.logPath, { recursive: true });
      make(agent.logPath);
      assert.deepEqual([model(), whatOf("gemini", stop).message], [undefined, "Done"]);
    }
  });

  it("ends a turn that failed or was interrupted", () => {
    for (const payload of [
      event("StopFailure"),
      claude(FOLDER).recorded("Interrupt user"),
      codex(FOLDER).recorded("Interrupt"),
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

  it("keeps a subagent in its parent's session, without its end or its log", () => {
    const payloads: [AgentName, object][] = [
      ["codex", codex(FOLDER, "main").recorded("PostToolUse apply_patch in a subagent")],
      ...["UserPromptSubmit", "PostToolUse Write", "Stop"].map((kind): [AgentName, object] => [
        "copilot",
        copilotCli(FOLDER, "main").recorded(`${kind} in a subagent`),
      ]),
    ];
    assert.deepEqual(
      payloads
        .flatMap(([agent, payload]) => eventsOf(agent, payload))
        .map(({ session, what, transcript }) => [session, what.kind, transcript]),
      ["edit", "activity", "edit", "activity"].map((kind) => ["main", kind, undefined]),
    );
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
