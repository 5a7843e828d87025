import { Option } from "commander";
import type { Json, SessionState, Step } from "../../model/session-state";
import { describePhase } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { usageError } from "../failure";
import { parseJson } from "../input/json-text";
import type { Report } from "../report";
import { excerpt } from "../text/session";

const SET_EXAMPLES = `  checkpoint set attempts 3
  checkpoint set reviewer '"me"'
  checkpoint set limits '{"retries": 2}'`;
const QUOTING = `The shell removes one pair of quotes, so write text as '"text"' and an object as '{"key": 1}'.`;

export const step: CommandDefinition<[position: string, title?: string]> = {
  name: "step",
  operands: "<N/TOTAL> [TITLE]",
  summary: "say which step the work is at",
  json: "{workflow, agent, channels}",
  details: 'Example:\n  checkpoint step 12/25 "Implement user authentication"',
  async run(invocation, [position, title]) {
    const state = await invocation.call("setStep", { step: { ...parsePosition(position), title } });
    const now = state.workflow.step?.title;
    return reportState(state, `Now at ${describePhase(state.workflow)}${now ? `: ${now}` : ""}`);
  },
};

export const decide: CommandDefinition<[text: string]> = {
  name: "decide",
  operands: "<TEXT>",
  summary: "add a decision to the session's history",
  json: "{workflow, agent, channels}",
  async run(invocation, [text]) {
    return reportState(await invocation.call("decide", { text }), `Decided: ${excerpt(text.trim())}`);
  },
};

export const set: CommandDefinition<[name: string, json?: string], { replace?: boolean; unset?: boolean }> = {
  name: "set",
  operands: "<CHANNEL> [JSON]",
  summary: "put a value into a channel of the session state",
  json: "{workflow, agent, channels}",
  details: `Examples:\n${SET_EXAMPLES}`,
  options: [
    new Option("--replace", "replace the value, even if the channel appends or merges"),
    new Option("--unset", "remove the value, so that the channel reads as its default").conflicts("replace"),
  ],
  async run(invocation, [name, json], { replace, unset = false }) {
    if (unset === (json !== undefined)) {
      throw usageError(
        unset ? "--unset takes no value." : "No value was given.",
        "Give either a JSON value, as in `checkpoint set attempts 3`, or --unset.",
      );
    }
    const state = await (json === undefined
      ? invocation.call("clearChannel", { name })
      : invocation.call("setChannel", {
          name,
          value: parseJson(json, "The value", QUOTING) as Json,
          replace,
        }));
    const value = new Map(Object.entries(state.channels)).get(name.trim());
    return reportState(
      state,
      `${name} is now ${value === undefined ? "unset" : excerpt(JSON.stringify(value))}`,
    );
  },
};

function parsePosition(given: string): Pick<Step, "index" | "total"> {
  const [, index, total] = (/^\s*(\d{1,9})\s*(?:\/|of)\s*(\d{1,9})\s*$/i.exec(given) ?? []).map(Number);
  if (index !== undefined && total && index <= total) return { index, total };
  throw usageError(
    `"${given}" is not a step.`,
    "Write it like 12/25, with the step no higher than the total.",
  );
}

function reportState(state: SessionState, line: string): Report {
  return { json: state, text: [line] };
}
