// What the commands for bundles and remotes have in common.
import { CheckpointError, hasCode } from "../model/errors";
import { advise } from "../model/remedy";
import type { Arrived } from "../model/sharing";
import { remoteName } from "../model/operations/sharing";
import { describeLoss, describeUncheckpointed, whatFollows } from "../model/wording/sharing";
import type { Agree } from "../service/tasks/remote-approval";
import { confirmPlan } from "./confirmation";
import { usageError } from "./failure";
import type { Invocation } from "./invocation";
import type { Report } from "./report";
import type { Line } from "./text/line";
import { arrivalLines, outgoingLines } from "./text/sharing";

type PushPlan = Parameters<Agree>[0];

/** Only checkpoints are sent. `thread` is the only one that is, if there is such a one. */
export async function unsavedWarnings(
  invocation: Invocation,
  thread?: string,
): Promise<{ code: "NOT_SAVED"; message: string }[]> {
  const status = await invocation.call("status", {});
  const unsaved = (thread ?? status.thread) === status.thread && describeUncheckpointed(status);
  if (!unsaved) return [];
  const message = `This leaves out what no checkpoint holds: ${unsaved}. To include it, first run: ${invocation.spell("save")}`;
  return [{ code: "NOT_SAVED", message }];
}

export async function arrivalReport(
  invocation: Invocation,
  arrived: Arrived,
  source: string,
): Promise<Report> {
  const { thread } = await invocation.call("overview", {});
  return { json: arrived, text: arrivalLines(arrived, source, thread, invocation.spell) };
}

/** It is not quoted in the refusal, since it may be a URL with a password. */
export function checkRemoteName(name: string | undefined): void {
  if (name === undefined || remoteName.safeParse(name).success) return;
  throw usageError(
    "A remote's name is up to 32 letters, digits or hyphens, and starts with a letter.",
    advise`${{ kind: "listRemotes" }} lists the names, and ${{ kind: "addRemote" }} gives a URL one.`,
  );
}

export function pushPlanLines(invocation: Invocation, { remote, holds }: PushPlan, isDryRun = false): Line[] {
  const lines = outgoingLines(
    `${remote.name} (${remote.url}) would hold:`,
    holds,
    (flags) => invocation.spell("remote", "set", remote.name, ...flags),
    isDryRun,
  );
  return [...[describeLoss(remote) ?? []].flat(), ...lines];
}

interface Question {
  /** A mirror runs once it is agreed to. */
  startsMirror?: boolean;
  /** What a refusal leaves, and the command that asks again. */
  refusal: (plan: PushPlan) => { state: string; command: string };
}

/** With `--yes` the plan is still shown. */
export function agreeToSend(invocation: Invocation, { startsMirror, refusal }: Question): Agree {
  return async (plan) => {
    const mirror = startsMirror ?? plan.remote.mirror;
    const text = [...pushPlanLines(invocation, plan), whatFollows({ mirror })];
    const { yes, json } = invocation.options;
    if (yes) return json ? undefined : invocation.stderr.writeLines(text);
    await confirmPlan(invocation, { plan, text }).catch((error: unknown) => {
      if (!hasCode(error, "CONFIRMATION_REQUIRED")) throw error;
      const { state, command } = refusal(plan);
      const message = [
        "Nothing was sent, because that needs your agreement.",
        describeLoss(plan.remote),
        state,
      ]
        .filter(Boolean)
        .join(" ");
      throw new CheckpointError(error.code, message, `To agree: ${command} --yes`, error.data);
    });
  };
}
