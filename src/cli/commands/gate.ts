import { setTimeout as sleep } from "node:timers/promises";
import { Option } from "commander";
import { CheckpointError, hasCode } from "../../model/errors";
import type { Spell } from "../../model/wording/remedy-commands";
import type { Gate } from "../../model/workflow";
import type { CommandDefinition } from "../command";
import type { Invocation } from "../invocation";
import { EXIT, type Report } from "../report";
import { fields } from "../text/layout";
import { styled, type Line, type Span } from "../text/line";
import { idPrefix } from "../text/session";

const POLL_MS = 250;
const WAIT = new Option("--wait", "wait for the answer: exit 0 if approved, 4 if rejected or lapsed");
const ID = new Option("--id <ID>", "the request that is meant, when there are several");

const request: CommandDefinition<[text: string], { wait?: boolean; phase?: string }> = {
  name: "request",
  operands: "<TEXT>",
  summary: "save a checkpoint and ask for approval",
  json: "gate",
  options: [WAIT, new Option("--phase <NAME>", "move to this phase on approval")],
  async run(invocation, [text], { wait, phase }) {
    const asked = await invocation.call("requestGate", { text, phase });
    if (!wait) return report(invocation, asked);
    await invocation.stderr.writeLines(gateLines(asked, invocation.spell));
    return verdict(invocation, await answerTo(invocation, asked));
  },
};

const status: CommandDefinition<[], { id?: string; wait?: boolean }> = {
  name: "status",
  summary: "show the request, and exit 4 unless it is approved",
  json: "gate; with none, id, status and note are null",
  options: [ID, WAIT],
  async run(invocation, _operands, { id, wait }) {
    const found = (await invocation.call("gate", { id })).gate;
    if (found) return verdict(invocation, wait ? await answerTo(invocation, found) : found);
    return { json: { id: null, status: null, note: null }, text: ["No approval has been requested."] };
  },
};

export const gate: CommandDefinition = {
  name: "gate",
  summary: "ask for a person's approval, or give it",
  details: 'Example:\n  checkpoint gate request "Ready to deploy?" --wait && ./deploy',
  subcommands: [request, status, answering("approve"), answering("reject")],
};

function answering(name: "approve" | "reject"): CommandDefinition<[note?: string], { id?: string }> {
  return {
    name,
    operands: "[NOTE]",
    summary: `${name} the pending request`,
    json: "gate",
    options: [ID],
    async run(invocation, [note], { id }) {
      const answer = { id, approved: name === "approve", note: note?.trim() || undefined };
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
      `Wait again with \`${invocation.spell("gate", "status", "--id", asked.id, "--wait")}\`.`,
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

const HEADINGS: Record<Gate["status"], Span> = {
  pending: styled("yellow", "Waiting for approval: "),
  approved: styled("green", "Approved: "),
  rejected: styled("red", "Rejected: "),
  lapsed: styled("yellow", "Lapsed: "),
};

function gateLines(gate: Gate, spell: Spell): Line[] {
  const { id, status } = gate;
  const since = idPrefix(gate.since);
  const isPending = status === "pending";
  const entered = gate.enters && gate.phase !== null ? ["--phase", gate.phase] : [];
  return [
    [HEADINGS[status], gate.text],
    ...fields({
      Id: id,
      Note: gate.note,
      Lapsed: gate.lapsed === undefined ? null : `when ${gate.lapsed}`,
      Phase: describeEffect(gate),
      Read: isPending ? [...(gate.documents ?? [])] : null,
      Review: isPending || status === "rejected" ? spell("diff", since) : null,
      Answer: isPending ? ["approve", "reject"].map((answer) => spell("gate", answer)) : null,
      Ask: status === "lapsed" ? spell("gate", "request", gate.text, ...entered) : null,
      Restore: status === "rejected" ? spell("restore", since) : null,
    }),
  ];
}

function describeEffect({ phase, status, enters, used, lapsed }: Gate): string | null {
  if (phase === null) return null;
  if (status === "pending") return `approving ${enters ? "moves to" : "opens"} ${phase}`;
  if (status !== "approved") return `${phase} was not opened`;
  if (lapsed !== undefined) return `${phase} needs a new approval`;
  return used ? `moved to ${phase}` : `${phase} is open`;
}
