// The payloads are those that the plugin sent from `opencode run` 1.19.5, with the project at /project.
import assert from "node:assert/strict";
import { Payload } from "../../src/agents/hooks/payload";
import { translate } from "../../src/agents/hooks/translate";
import { agentEventSchema } from "../../src/model/agent-event";
import recorded from "../fixtures/opencode-run-payloads.json";

type Sample = keyof typeof recorded;

function eventsOf(sample: Sample, changes: object = {}) {
  const { events } = translate("opencode", new Payload({ ...recorded[sample], ...changes }), "/project", {});
  return JSON.parse(JSON.stringify(events.map((event) => agentEventSchema.parse(event))));
}
const whatOf = (sample: Sample, changes?: object) => eventsOf(sample, changes).map(({ what }) => what);

describe("opencode's dialect", () => {
  const [a, b] = ["/project/a.txt", "/project/b.txt"];
  const command = { command: "exit 3", directory: "/project" };
  const tasks = [
    { title: "Write it", status: "completed" },
    { title: "Test it", status: "in_progress" },
  ];
  const meanings: [Sample, ...object[]][] = [
    ["first prompt", { kind: "session-start", source: "new" }, { kind: "prompt", prompt: "Add sign-in" }],
    ["before write", { kind: "tool-start", paths: [b] }],
    ["after write", { kind: "edit", paths: [b] }],
    ["after edit", { kind: "edit", paths: [a], replacements: [{ old: "a", new: "b", all: true }] }],
    ["failed edit", { kind: "tool-end", paths: [a] }],
    ["before patch", { kind: "tool-start", paths: [a] }],
    ["after patch", { kind: "edit", paths: [a], replacements: [{ path: a, old: "a a\n", new: "c\n" }] }],
    ["before command", { kind: "command-start", ...command }],
    ["after command", { kind: "command-end", ...command, exitCode: 3 }],
    ["before todowrite", { kind: "activity" }],
    ["after todowrite", { kind: "tasks", tasks }],
    ["before own tool", { kind: "activity" }],
    ["before server tool", { kind: "tool-start" }],
    ["after server tool", { kind: "tool-end" }],
    ["subagent prompt", { kind: "subagent-start", name: "general" }],
    ["subagent idle", { kind: "subagent-end", name: "general" }],
    ["idle", { kind: "turn-end", message: "Done." }],
    [
      "idle in plan mode",
      { kind: "plan-mode", isOn: true, plan: "1. Do it" },
      { kind: "turn-end", message: "1. Do it" },
    ],
  ];
  for (const [sample, ...expected] of meanings)
    it(`reads "${sample}"`, () => assert.deepEqual(whatOf(sample), expected));

  it("gives the prompt as it was typed, and takes off only the quotes that `opencode run` added", () => {
    const promptOf = (sample: Sample, changes?: object) => whatOf(sample, changes).at(-1).prompt;
    assert.equal(promptOf("arguments and standard input"), 'Say "hi" now twice\nPiped "in" too');
    assert.equal(promptOf("slash command"), "/greet the world");
    for (const argv of [[], ["run"], ["run", "Add"], ["--prompt", "Add sign-in"]])
      assert.equal(promptOf("first prompt", { argv }), '"Add sign-in"');
  });

  it("takes what opencode wrote itself for no prompt", () => {
    const parts = [{ type: "text", text: "Background task completed", synthetic: true }];
    assert.deepEqual(whatOf("first prompt", { source: undefined, parts }), [{ kind: "continue" }]);
  });

  it("knows the model, the mode and a resumed session", () => {
    const [start, prompt] = eventsOf("resumed in plan mode");
    assert.deepEqual([start.what.source, prompt.model, prompt.planMode], ["resume", "gpt-5", true]);
    assert.equal(eventsOf("first prompt")[1].planMode, false);
  });

  it("files a subagent's work under its parent's session, and gives it no context", () => {
    const [[own], [start], [write]] = (["after write", "subagent prompt", "subagent write"] as const).map(
      (sample) => eventsOf(sample),
    );
    assert.deepEqual([write.session, write.subagent], [own.session, start.id]);
    assert.deepEqual([own.takesContext, write.takesContext], [true, false]);
  });

  it("guesses no exit code for a command that was killed or could not start", () => {
    for (const changes of [{ tool_response: { exit: null } }, { hook_event_name: "tool.execute.error" }])
      assert.equal(whatOf("after command", changes)[0].exitCode, null);
  });
});
