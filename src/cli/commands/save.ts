import { Option } from "commander";
import type { SaveResult } from "../../model/results";
import { DEFAULT_PHASES } from "../../model/session-state";
import { describePhase } from "../../model/wording";
import type { CommandDefinition } from "../command";
import type { Report } from "../report";
import { exitCodeAfterSkipping } from "../exit-codes";
import { readContext } from "../input/context-file";
import { oneOf } from "../input/option-values";
import type { Invocation } from "../invocation";
import { offerAfterSave } from "../offers";
import { fields } from "../text/layout";
import { isNotable, skippedLines } from "../text/paths";
import { describeFiles, headline, stateFields } from "../text/session";

const SAVE_TYPES = ["user", "step", "auto"] as const;

interface SaveOptions {
  type?: (typeof SAVE_TYPES)[number];
  context?: string;
}

export const save: CommandDefinition<[label?: string], SaveOptions> = {
  name: "save",
  operands: "[LABEL]",
  summary: "save the folder and the session state",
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
  details: `Any name will do. The usual ones are:\n  ${DEFAULT_PHASES.join(", ")}`,
  async run(invocation, [name]) {
    if (name !== undefined) return reportSave(invocation, await invocation.call("setPhase", { phase: name }));
    const { workflow, agent, channels } = await invocation.call("overview", {});
    const state = { workflow, agent, channels };
    const heading = describePhase(workflow) ?? "No phase is set. Set one with: checkpoint phase NAME";
    return { json: state, text: [heading, ...fields({ ...stateFields(state), Phase: null })] };
  },
};

async function reportSave(invocation: Invocation, saved: SaveResult): Promise<Report> {
  const { checkpoint, created, paused, samePhase, skipped } = saved;
  let unsaved = "Nothing changed since";
  if (paused) unsaved = "Not saved, because a restore is unfinished. The newest is";
  if (samePhase) unsaved = "Already in that phase. The newest is";
  return {
    json: { ...checkpoint, created, paused, skipped },
    text: [
      headline(created ? "Saved" : unsaved, checkpoint),
      ...fields({
        Phase: describePhase(checkpoint.workflow),
        Files: created ? describeFiles(checkpoint) : null,
        Restore: `checkpoint restore ${checkpoint.shortId}`,
      }),
      ...skippedLines(skipped.filter(isNotable)),
      ...(await offerAfterSave(invocation, saved)),
    ],
    exitCode: exitCodeAfterSkipping(skipped),
  };
}
