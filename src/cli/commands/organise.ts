import type { Checkpoint } from "../../model/checkpoint";
import type { CommandDefinition } from "../command";
import type { Report } from "../report";
import { headline } from "../text/session";

export const label: CommandDefinition<[ref: string, text: string]> = {
  name: "label",
  operands: "<REF> <TEXT>",
  summary: "rename a checkpoint",
  json: "checkpoint",
  run: async (invocation, [ref, text]) =>
    report("Labelled", await invocation.call("label", { ref, label: text })),
};

export const pin: CommandDefinition<[ref: string]> = {
  name: "pin",
  operands: "<REF>",
  summary: "keep a checkpoint from being deleted",
  json: "checkpoint",
  run: async (invocation, [ref]) => report("Pinned", await invocation.call("pin", { ref, pinned: true })),
};

export const unpin: CommandDefinition<[ref: string]> = {
  name: "unpin",
  operands: "<REF>",
  summary: "let a pinned checkpoint be deleted again",
  json: "checkpoint",
  run: async (invocation, [ref]) => report("Unpinned", await invocation.call("pin", { ref, pinned: false })),
};

export const deleteCheckpoint: CommandDefinition<[ref: string]> = {
  name: "delete",
  operands: "<REF>",
  summary: "remove a checkpoint from the history",
  json: "checkpoint",
  async run(invocation, [ref]) {
    const { json, text } = report("Deleted", await invocation.call("delete", { ref }));
    return { json, text: [...text, `To free its space now: ${invocation.spell("prune")}`] };
  },
};

function report(verb: string, checkpoint: Checkpoint): Report {
  return { json: checkpoint, text: [headline(verb, checkpoint)] };
}
