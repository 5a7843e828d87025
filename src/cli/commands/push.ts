import { Option } from "commander";
import { passwordsIn, type Pushed } from "../../model/sharing";
import { describePushed } from "../../model/wording/sharing";
import { pushWithApproval } from "../../service/tasks/remote-approval";
import type { CommandDefinition } from "../command";
import { EXIT } from "../report";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import { agreeToSend, arrivalReport, checkRemoteName, pushPlanLines, unsavedWarnings } from "../sharing";
import { section } from "../text/layout";
import { abridged, styled } from "../text/line";
import { excerpt, warningLines } from "../text/session";

const NAME_DETAILS = "NAME may be left out when there is one remote, or one called origin.";

export const push: CommandDefinition<[name?: string], WriteOptions & { check?: boolean }> = {
  name: "push",
  operands: "[NAME]",
  summary: "send a remote the checkpoints that it lacks",
  json: "{applied, remote, pushed, updated, mended, damaged, objects, bytes, warnings}; for --dry-run, {applied, remote, holds, warnings}",
  details: `The first push shows what it holds, and asks.\n${NAME_DETAILS}`,
  options: [DRY_RUN, new Option("--check", "read all of the remote back now, however large, and mend it")],
  async run(invocation, [name], { dryRun, check }) {
    checkRemoteName(name);
    const warnings = await unsavedWarnings(invocation);
    if (dryRun) {
      const plan = await invocation.call("previewPush", { name });
      return {
        json: { applied: false, ...plan, warnings },
        text: [...warningLines(warnings), ...pushPlanLines(invocation, plan, dryRun)],
      };
    }
    const pushed = await pushOnceApproved(invocation, name, check);
    const all = [...warnings, ...pushed.warnings];
    return {
      json: { applied: true, ...pushed, warnings: all },
      text: [...warningLines(all), describePushed(pushed)],
      exitCode: pushed.damaged.length > 0 ? EXIT.partial : EXIT.done,
    };
  },
};

async function pushOnceApproved(
  invocation: Invocation,
  name: string | undefined,
  check: boolean | undefined,
): Promise<Pushed> {
  const ask = agreeToSend(invocation, {
    refusal: ({ remote }) => ({ state: "", command: invocation.spell("push", remote.name) }),
  });
  // A mirror that was paused runs again once it is agreed to, whether or not this push works.
  let resumesMirror = false;
  const input = { name, passwords: passwordsIn(process.env), check: check ? ("all" as const) : undefined };
  return pushWithApproval(invocation.call.bind(invocation), input, async (plan) => {
    await ask(plan);
    resumesMirror = plan.remote.mirror;
  }).finally(() => resumesMirror && invocation.startUpkeep());
}

export const pull: CommandDefinition<[name?: string]> = {
  name: "pull",
  operands: "[NAME]",
  summary: "add a remote's checkpoints to the history",
  json: "arrived, with remote, objects, bytes, damaged and warnings",
  details: `It never writes to the folder. It prints the restore or merge that does.\nExits 3 if damage on the remote kept some checkpoints from arriving.\n${NAME_DETAILS}`,
  async run(invocation, [name]) {
    checkRemoteName(name);
    const pulled = await invocation.call("pull", { name, passwords: passwordsIn(process.env) });
    const { json, text } = await arrivalReport(invocation, pulled, pulled.remote);
    if (pulled.damaged.length === 0) return { json, text: [...warningLines(pulled.warnings), ...text] };
    const damaged = section("Damaged on the remote:", pulled.damaged, ({ id, label, lost }) => [
      styled("cyan", id),
      `lost ${lost}`,
      ...(label === null ? [] : [abridged(excerpt(label))]),
    ]);
    return { json, text: [...text, ...damaged, ...warningLines(pulled.warnings)], exitCode: EXIT.partial };
  },
};
