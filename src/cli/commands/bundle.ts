import { basename, resolve, sep } from "node:path";
import { Option } from "commander";
import type { Outgoing } from "../../model/sharing";
import { describeUnsent } from "../../model/wording/sharing";
import { formatBytes } from "../../model/wording";
import type { CommandDefinition } from "../command";
import { canAsk, confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import { EXIT } from "../report";
import { arrivalReport, unsavedWarnings } from "../sharing";
import type { Line } from "../text/line";
import { warningLines } from "../text/session";
import { outgoingLines } from "../text/sharing";

const IN_FOLDER = "It is inside the folder. Move it out, or the next checkpoint may capture it.";

interface ExportOptions extends WriteOptions {
  thread?: string;
  prompts?: boolean;
  ignored?: boolean;
}

export const exportBundle: CommandDefinition<[file: string, ref?: string], ExportOptions> = {
  name: "export",
  operands: "<FILE> [REF]",
  summary: "write one checkpoint, a thread or the whole history to a file",
  json: "{applied, file, sizeBytes, holds, damaged, warnings}",
  details: "Without REF or --thread, it holds everything. The file is not encrypted.",
  options: [
    new Option("--thread <NAME>", "only this thread"),
    new Option("--prompts", "include prompts; with --ignored, transcripts too"),
    new Option("--ignored", "include ignored files, and secrets such as .env"),
    DRY_RUN,
  ],
  async run(invocation, [given, ref], { dryRun, ...choices }) {
    if (ref !== undefined && choices.thread !== undefined)
      throw usageError("Name a checkpoint or a thread, not both.", "Leave out REF or --thread.");
    const file = bundlePath(given);
    const selection = { ref, ...choices };
    const warnings = await unsavedWarnings(invocation, choices.thread);
    const describe = (heading: string, holds: Outgoing): Line[] => [
      ...warningLines(warnings),
      ...outgoingLines(heading, holds, (flags) => `add ${flags.join(" ")}`, dryRun),
    ];
    const asks = !invocation.options.yes && canAsk(invocation.stderr);
    if (dryRun || asks) {
      const holds = await invocation.call("previewExport", selection);
      const plan = { applied: false, file, holds, warnings };
      const text = describe(`${given} would hold:`, holds);
      if (dryRun) return { json: plan, text };
      await confirmPlan(invocation, { plan, text });
    }
    const exported = await invocation.call("exportBundle", { file, ...selection });
    const headline = `Exported ${given} (${formatBytes(exported.sizeBytes)})`;
    const unsent = exported.damaged.length > 0 ? [describeUnsent(exported.damaged)] : [];
    return {
      json: { applied: true, ...exported, warnings: [...warnings, ...unsent] },
      text: [
        ...(asks ? [headline] : describe(headline, exported.holds)),
        ...(file.startsWith(invocation.folder + sep) ? [IN_FOLDER] : []),
        ...warningLines(unsent),
      ],
      exitCode: unsent.length > 0 ? EXIT.partial : EXIT.done,
    };
  },
};

export const importBundle: CommandDefinition<[file: string]> = {
  name: "import",
  operands: "<FILE>",
  summary: "add an exported file's checkpoints to the history",
  json: "arrived",
  details: "It never writes to the folder. It prints the restore or merge that does.",
  async run(invocation, [given]) {
    const file = bundlePath(given);
    return arrivalReport(invocation, await invocation.call("importBundle", { file }), basename(file));
  },
};

function bundlePath(given: string): string {
  if (given !== "" && given !== "-") return resolve(given);
  throw usageError(
    given === "" ? "The file's name is empty." : "A bundle cannot go through standard input or output.",
    "Name a file, such as work.checkpoint.",
  );
}
