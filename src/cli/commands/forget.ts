import { Option } from "commander";
import {
  describeSecret,
  FORGETTING_IS_FINAL,
  nothingHeld,
  whatStays,
  type Secret,
} from "../../model/wording/storage";
import type { CommandDefinition } from "../command";
import { confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import { styled } from "../text/line";
import { warningLines } from "../text/session";

export const forget: CommandDefinition<[path?: string], WriteOptions & { session?: string }> = {
  name: "forget",
  operands: "[PATH]",
  usage: "PATH [--dry-run]\n       checkpoint forget --session ID [--dry-run]",
  summary: "purge a file's contents, or an agent session's words, from all history",
  json: "{applied, objects, transcripts, checkpoints, paths, warnings}",
  details: `For a secret that was saved by mistake. Transcripts that quote or name the file go with it.\n${FORGETTING_IS_FINAL}`,
  options: [new Option("--session <ID>", "that agent session's prompts and transcript"), DRY_RUN],
  async run(invocation, [path], { session, dryRun }) {
    const what = await secretOf(invocation, path, session);
    const shown = new Set<string>();
    if (dryRun || !invocation.options.yes) {
      const plan = await invocation.call("forget", { what, dryRun: true });
      if (plan.objects === 0 && dryRun)
        return { json: plan, text: [...warningLines(plan.warnings), nothingHeld(what)] };
      const text = [
        ...warningLines(plan.warnings),
        styled("bold", `Would purge ${describeSecret(what, plan)}.`),
        whatStays(what),
        FORGETTING_IS_FINAL,
      ];
      for (const { message } of plan.warnings) shown.add(message);
      if (dryRun) return { json: plan, text };
      // With nothing to ask about, it may still have to finish a purge that was cut short.
      if (plan.objects === 0) shown.clear();
      else await confirmPlan(invocation, { plan, text, effect: "cannot be undone" });
    }
    const done = await invocation.call("forget", { what });
    const headline = done.objects === 0 ? nothingHeld(what) : `Purged ${describeSecret(what, done)}.`;
    return {
      json: done,
      text: [...warningLines(done.warnings.filter(({ message }) => !shown.has(message))), headline],
    };
  },
};

async function secretOf(invocation: Invocation, path?: string, session?: string): Promise<Secret> {
  if (path !== undefined && session === undefined)
    return { kind: "path", path: await invocation.anyPath(path) };
  if (session !== undefined && path === undefined) return { kind: "session", session };
  throw usageError(
    "Name one thing to forget: a path or a session.",
    "Use `forget PATH` or `forget --session ID`.",
  );
}
