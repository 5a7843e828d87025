import type { Gate } from "../../model/workflow";
import type { Spell } from "../../model/remedy-commands";
import { fields } from "./layout";
import { styled, type Line, type Span } from "./line";
import { idPrefix } from "./session";

const HEADINGS: Record<Gate["status"], Span> = {
  pending: styled("yellow", "Waiting for approval: "),
  approved: styled("green", "Approved: "),
  rejected: styled("red", "Rejected: "),
};

export function gateLines(gate: Gate, spell: Spell): Line[] {
  const { id, status } = gate;
  const since = idPrefix(gate.since);
  const isPending = status === "pending";
  return [
    [HEADINGS[status], gate.text],
    ...fields({
      Id: id,
      Note: gate.note,
      Phase: describeEffect(gate),
      Review: status === "approved" ? null : spell("diff", since),
      Answer: isPending ? ["approve", "reject"].map((answer) => spell("gate", answer)) : null,
      Restore: status === "rejected" ? spell("restore", since) : null,
    }),
  ];
}

function describeEffect({ phase, status, enters, used }: Gate): string | null {
  if (phase === null) return null;
  if (status === "pending") return `approving ${enters ? "moves to" : "opens"} ${phase}`;
  if (status === "rejected") return `${phase} was not opened`;
  return used ? `moved to ${phase}` : `${phase} is open`;
}
