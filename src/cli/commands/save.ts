import { Option } from "commander";
import { isNotable } from "../../model/wording/outcome-summary";
import type { SaveResult } from "../../model/results";
import { DEFAULT_PHASES } from "../../model/session-state";
import { describePhase } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { readContext } from "../input/context-file";
import { oneOf } from "../input/option-values";
import type { Invocation } from "../invocation";
import { offerAfterSave } from "../offers";
import { exitCodeAfterSkipping, type Report } from "../report";
import { fields } from "../text/layout";
import { skippedLines } from "../text/paths";
import { describeFiles, saveHeadline, stateFields, warningLines } from "../text/session";

const SAVE_TYPES = ["user", "step", "auto"] as const;

interface SaveOptions {
  type?: (typeof SAVE_TYPES)[number];
  context?: string;
}

export const save: CommandDefinition<[label?: string], SaveOptions> = {
  name: "save",
  operands: "[LABEL]",
  summary: "save the folder and the session state",
  json: "checkpoint, with created, skipped, warnings and the current state",
  details: `Example:\n  echo '{"workflow": {"phase": "Testing"}}' | checkpoint save "Tests pass" --context -`,
  options: [
    new Option(
      "--type <TYPE>",
      "user (the default) always saves; step and auto only if something changed",
    ).argParser(oneOf(SAVE_TYPES)),
    new Option("--context <FILE>", "a partial session state as JSON; - reads standard input"),
  ],
  async run(invocation, [label], options) {
    const context =
      options.context === undefined ? undefined : await readContext(options.context, invocation.signal);
    return reportSave(invocation, await invocation.call("save", { label, type: options.type, context }));
  },
};

export const phase: CommandDefinition<[name?: string]> = {
  name: "phase",
  operands: "[NAME]",
  summary: "show the session state, or move to a phase and save a checkpoint",
  json: "{workflow, agent, channels}; with NAME, as for save",
  details: `Any name will do. The usual ones are:\n  ${DEFAULT_PHASES.join(", ")}\n\nA gated phase needs approval first: see \`checkpoint gate --help\`.`,
  async run(invocation, [name]) {
    if (name !== undefined) return moveTo(invocation, name);
    const { workflow, agent, channels } = await invocation.call("overview", {});
    const state = { workflow, agent, channels };
    const heading =
      describePhase(workflow) ?? `No phase is set. Set one with: ${invocation.spell("phase", "NAME")}`;
    return { json: state, text: [heading, ...fields({ ...stateFields(state), Phase: null })] };
  },
};

async function moveTo(invocation: Invocation, name: string): Promise<Report> {
  const saved = await invocation.call("setPhase", { phase: name });
  const report = await reportSave(invocation, saved);
  if (saved.created || saved.samePhase) return report;
  const moved = `Moved to ${saved.state.workflow.phase}. Phase checkpoints are off, so the next checkpoint records it.`;
  return { ...report, text: [moved] };
}

async function reportSave(invocation: Invocation, saved: SaveResult): Promise<Report> {
  const { checkpoint, created, paused, skipped, state, warnings } = saved;
  await invocation.startUpkeep();
  await invocation.stderr.writeLines(warningLines(warnings));
  return {
    json: { ...checkpoint, created, paused, skipped, state, warnings },
    text: [
      saveHeadline(saved),
      ...fields({
        Phase: describePhase(state.workflow),
        Files: created ? describeFiles(checkpoint) : null,
        Restore: invocation.spell("restore", checkpoint.shortId),
      }),
      ...skippedLines(skipped.filter(isNotable)),
      ...(await offerAfterSave(invocation, saved)),
    ],
    exitCode: exitCodeAfterSkipping(skipped),
  };
}
