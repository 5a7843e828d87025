import { Option } from "commander";
import { isNotable } from "../../model/wording/outcome-summary";
import { warmSecondsOf } from "../../service/clients/background";
import { watchFolder, type Watching } from "../../service/warm/watch";
import type { CommandDefinition } from "../command";
import { ProgressLine } from "../terminal/progress-line";
import { skippedLines } from "../text/paths";
import { warningLine, warningLines } from "../text/session";

export const watch: CommandDefinition<[], { untilIdle?: boolean }> = {
  name: "watch",
  summary: "keep running, and take automatic checkpoints without the editor",
  json: "{folder, baseline, standingBy, automatic}, once ready",
  details: "It ends on Ctrl-C, or when the folder has gone. `checkpoint config` lists its switches.",
  options: [new Option("--until-idle", "only serve hooks and commands, and end when they stop").hideHelp()],
  async run(invocation, _operands, { untilIdle }) {
    const { stdout, stderr, signal, options } = invocation;
    const progress = new ProgressLine(process.stderr);
    const ending = await watchFolder({
      folder: invocation.folder,
      environment: process.env,
      signal,
      idleSeconds: untilIdle ? warmSecondsOf(process.env) : undefined,
      onProgress: (now) => progress.show(now),
      // If standard error cannot be written there is nowhere to say so, and the folder still needs watching.
      onNotice: (notice) => void stderr.writeLines([warningLine(notice)]).catch(() => undefined),
      async onReady(watching) {
        progress.erase();
        const { folder, baseline, isStandingBy, isAutomatic } = watching;
        if (baseline)
          await stderr.writeLines([
            ...warningLines(baseline.warnings),
            ...skippedLines(baseline.skipped.filter(isNotable)),
          ]);
        const json = {
          folder,
          baseline: baseline?.checkpoint.id ?? null,
          standingBy: isStandingBy,
          automatic: isAutomatic,
        };
        await (options.json ? stdout.writeJson(json) : stdout.writeLines([readyLine(watching)]));
      },
    }).finally(() => progress.erase());
    if (ending === "gone") await stderr.writeLines(["Stopped watching: the folder has gone."]);
    return { json: undefined, text: [] };
  },
};

function readyLine({ folder, isStandingBy, isAutomatic }: Watching): string {
  return [
    `Watching ${folder}.`,
    isStandingBy && "Another engine already has this folder; this one takes over when that ends.",
    !isAutomatic && "Automatic checkpoints are off (auto.enabled).",
    "Press Ctrl-C to stop.",
  ]
    .filter(Boolean)
    .join(" ");
}
