import { setTimeout as sleep } from "node:timers/promises";
import { Option } from "commander";
import { CheckpointError, hasCode } from "../../model/errors";
import type { Gate } from "../../model/workflow";
import type { CommandDefinition } from "../command";
import { EXIT } from "../exit-codes";
import { usageError } from "../failure";
import type { Invocation } from "../invocation";
import type { Report } from "../report";
import { gateLines } from "../text/gate";

const POLL_MS = 250;

interface GateOptions {
  wait?: boolean;
  phase?: string;
  id?: string;
}

interface Action {
  options: string[];
  run(invocation: Invocation, text: string | undefined, options: GateOptions): Promise<Report>;
}

const ACTIONS = new Map<string, Action>([
  ["request", { options: ["wait", "phase"], run: request }],
  ["status", { options: ["id", "wait"], run: status }],
  ["approve", answering(true)],
  ["reject", answering(false)],
]);

export const gate: CommandDefinition<[action: string, text?: string], GateOptions> = {
  name: "gate",
  operands: "<ACTION> [TEXT]",
  usage: `request TEXT [--wait] [--phase NAME]
       checkpoint gate status [--id ID] [--wait]
       checkpoint gate approve|reject [NOTE] [--id ID]`,
  summary: "ask for a person's approval, or give it",
  details: 'Example:\n  checkpoint gate request "Ready to deploy?" --wait && ./deploy',
  options: [
    new Option("--wait", "wait for the answer: exit 0 if approved, 4 if rejected"),
    new Option("--phase <NAME>", "move to this phase on approval"),
    new Option("--id <ID>", "the request that is meant, when there are several"),
  ],
  async run(invocation, [name, text], options) {
    const action = ACTIONS.get(name.toLowerCase());
    if (!action)
      throw usageError(
        `"${name}" is not something to do with a gate.`,
        "Use request, status, approve or reject.",
      );
    const stray = Object.keys(options).find((option) => !action.options.includes(option));
    if (stray)
      throw usageError(
        `\`gate ${name}\` takes no --${stray}.`,
        "Run `checkpoint gate --help` to see how it is used.",
      );
    return action.run(invocation, text, options);
  },
};

async function request(
  invocation: Invocation,
  text: string | undefined,
  { wait, phase }: GateOptions,
): Promise<Report> {
  if (text === undefined)
    throw usageError(
      "The request has no text.",
      'Say what to approve: checkpoint gate request "Ready to deploy?"',
    );
  const asked = await invocation.call("requestGate", { text, phase });
  if (!wait) return report(invocation, asked);
  await invocation.stderr.writeLines(gateLines(asked, invocation.spell));
  return verdict(invocation, await answerTo(invocation, asked));
}

async function status(
  invocation: Invocation,
  text: string | undefined,
  { id, wait }: GateOptions,
): Promise<Report> {
  if (text !== undefined) throw usageError("`gate status` takes no text.", "Name a request with --id.");
  const found = (await invocation.call("gate", { id })).gate;
  if (found) return verdict(invocation, wait ? await answerTo(invocation, found) : found);
  return { json: { id: null, status: null, note: null }, text: ["No approval has been requested."] };
}

function answering(approved: boolean): Action {
  return {
    options: ["id"],
    async run(invocation, note, { id }) {
      const answer = { id, approved, note: note?.trim() || undefined };
      return report(invocation, await invocation.call("answerGate", answer));
    },
  };
}

/** Reading a gate takes no lock, so others can work for as long as this waits. */
async function answerTo(invocation: Invocation, asked: Gate): Promise<Gate> {
  try {
    for (;;) {
      const now = (await invocation.callAcrossRestarts("gate", { id: asked.id })).gate;
      if (now && now.status !== "pending") return now;
      await sleep(POLL_MS);
    }
  } catch (error) {
    if (!hasCode(error, "CANCELLED")) throw error;
    throw new CheckpointError(
      "CANCELLED",
      "Stopped waiting. The request is still pending.",
      `Wait again with \`checkpoint gate status --id ${asked.id} --wait\`.`,
      { id: asked.id },
    );
  }
}

function report(invocation: Invocation, shown: Gate): Report {
  return { json: shown, text: gateLines(shown, invocation.spell) };
}

function verdict(invocation: Invocation, shown: Gate): Report {
  return { ...report(invocation, shown), exitCode: shown.status === "approved" ? EXIT.done : EXIT.decision };
}
