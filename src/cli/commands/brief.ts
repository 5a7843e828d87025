import type { CommandDefinition } from "../command";
import type { Report } from "../report";
import { verbatim } from "../text/line";

export const brief: CommandDefinition<[ref?: string]> = {
  name: "brief",
  operands: "[REF]",
  summary: "summarise the session in Markdown, for a fresh conversation",
  json: "{text}",
  async run(invocation, [ref]) {
    return reportBrief(await invocation.call("brief", { ref }));
  },
};

export const handoff: CommandDefinition<[agent: string, note?: string]> = {
  name: "handoff",
  operands: "<AGENT> [NOTE]",
  summary: "save, make another agent the active one, and print its brief",
  json: "{text}",
  async run(invocation, [agent, note]) {
    return reportBrief(await invocation.call("handoff", { agent, note }));
  },
};

function reportBrief(result: { text: string }): Report {
  return {
    json: result,
    text: result.text
      .trimEnd()
      .split("\n")
      .map((line) => verbatim(line)),
  };
}
