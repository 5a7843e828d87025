import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { Activity } from "../../model/activity";
import { operations } from "../../model/operations";
import { TASK_STATUSES } from "../../model/session-state";
import { formatCount, plural } from "../../model/wording";
import { savedLines } from "./history-tools";
import { gateLines, positionLines } from "./lines";
import { firstPage } from "./paging";
import { defineTool } from "./tool";

/** Codex gives up on a tool after a minute. */
const MAX_WAIT_SECONDS = 50;
const POLL_MS = 250;
const STILL_PENDING = "Do not go ahead yet. Tell the user, or wait with checkpoint_read_approval.";

export const setPhase = defineTool({
  name: "checkpoint_set_phase",
  title: "Set the workflow phase",
  operation: "setPhase",
  input: operations.setPhase.input.omit({ byAgent: true }),
  async run(client, input, options) {
    const result = await client.call("setPhase", { ...input, byAgent: true }, options);
    return firstPage([...positionLines(result.state), ...savedLines(result)]);
  },
});

export const setStep = defineTool({
  name: "checkpoint_set_step",
  title: "Set the current step",
  operation: "setStep",
  input: operations.setStep.input,
  run: async (client, input, options) =>
    firstPage(positionLines(await client.call("setStep", input, options))),
});

export const setTasks = defineTool({
  name: "checkpoint_set_tasks",
  title: "Set the task list",
  operation: "editSession",
  description: "Replace the session's task list, which is saved with the next checkpoint.",
  input: z.strictObject({
    tasks: operations.editSession.input.shape.agent
      .unwrap()
      .shape.tasks.unwrap()
      .describe(`The whole list. A status is one of: ${TASK_STATUSES.join(", ")}.`),
  }),
  async run(client, input, options) {
    const { agent } = await client.call("editSession", { agent: input, byAgent: true }, options);
    const done = input.tasks.filter(({ status }) => status === "completed");
    const own = new Set(input.tasks.map(({ title }) => title));
    const others = agent.tasks.filter(({ title }) => !own.has(title)).length;
    const rest = `The user's own list and the project's task file have ${plural(others, "other task")}, which this does not change.`;
    return `The list has ${plural(input.tasks.length, "task")}, ${formatCount(done.length)} completed.${others > 0 ? ` ${rest}` : ""}`;
  },
});

export const decide = defineTool({
  name: "checkpoint_record_decision",
  title: "Record a decision",
  operation: "decide",
  advice: "Say what was chosen and why, for whoever continues the work.",
  input: operations.decide.input.omit({ byAgent: true }),
  async run(client, input, options) {
    const { workflow } = await client.call("decide", { ...input, byAgent: true }, options);
    return `Recorded. The session has ${plural(workflow.decisions.length, "decision")}.`;
  },
});

export const requestApproval = defineTool({
  name: "checkpoint_request_approval",
  title: "Request approval",
  operation: "requestGate",
  advice: "It returns at once: read the answer with checkpoint_read_approval.",
  input: operations.requestGate.input,
  run: async (client, input, options) =>
    firstPage([...gateLines(await client.call("requestGate", input, options)), STILL_PENDING]),
});

export const readApproval = defineTool({
  name: "checkpoint_read_approval",
  title: "Read the answer to a request",
  operation: "gate",
  advice: "It is pending, approved, rejected or lapsed. Only the user can answer it.",
  input: operations.gate.input.extend({
    waitSeconds: z
      .number()
      .min(0)
      .max(MAX_WAIT_SECONDS)
      .default(0)
      .describe("How long to wait for an answer while it is pending."),
  }),
  async run(client, { id, waitSeconds }, options) {
    const deadline = performance.now() + waitSeconds * 1000;
    let { gate } = await client.call("gate", { id }, options);
    while (gate?.status === "pending" && performance.now() < deadline) {
      await sleep(POLL_MS);
      new Activity(options).throwIfCancelled();
      ({ gate } = await client.call("gate", { id: gate.id }, options));
    }
    if (!gate) return "No approval has been requested.";
    return firstPage([...gateLines(gate), ...(gate.status === "pending" ? [STILL_PENDING] : [])]);
  },
});
