import { hasCode } from "../../model/errors";
import { passwordsIn, type Pushed } from "../../model/sharing";
import { describePushed } from "../../model/sharing-wording";
import { approve } from "../../service/remote-approval";
import type { CommandDefinition } from "../command";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import type { Invocation } from "../invocation";
import { agreeToSend, arrivalReport, checkRemoteName, pushPlanLines, unsavedWarnings } from "../sharing";
import { warningLines } from "../text/session";

const NAME_DETAILS = "NAME may be left out when there is one remote, or one called origin.";

export const push: CommandDefinition<[name?: string], WriteOptions> = {
  name: "push",
  operands: "[NAME]",
  summary: "send a remote the checkpoints that it lacks",
  details: `The first push shows what it holds, and asks.\n${NAME_DETAILS}`,
  options: [DRY_RUN],
  async run(invocation, [name], { dryRun }) {
    checkRemoteName(name);
    const warnings = await unsavedWarnings(invocation);
    if (dryRun) {
      const plan = await invocation.call("previewPush", { name });
      return {
        json: { applied: false, ...plan, warnings },
        text: [...warningLines(warnings), ...pushPlanLines(invocation, plan)],
      };
    }
    const pushed = await pushOnceApproved(invocation, name);
    return {
      json: { applied: true, ...pushed, warnings },
      text: [...warningLines(warnings), describePushed(pushed)],
    };
  },
};

async function pushOnceApproved(invocation: Invocation, name: string | undefined): Promise<Pushed> {
  const send = (): Promise<Pushed> => invocation.call("push", { name, passwords: passwordsIn(process.env) });
  try {
    return await send();
  } catch (error) {
    if (!hasCode(error, "CONFIRMATION_REQUIRED")) throw error;
  }
  const agree = agreeToSend(invocation, {
    refusal: ({ remote }) => ({ state: "", command: invocation.spell("push", remote.name) }),
  });
  const { mirror } = await approve(invocation.call.bind(invocation), name, agree);
  // A mirror that was paused now runs again, whether or not this push works.
  return send().finally(() => mirror && invocation.startUpkeep());
}

export const pull: CommandDefinition<[name?: string]> = {
  name: "pull",
  operands: "[NAME]",
  summary: "add a remote's checkpoints to the history",
  details: `It never writes to the folder. It prints the restore or merge that does.\n${NAME_DETAILS}`,
  async run(invocation, [name]) {
    checkRemoteName(name);
    const pulled = await invocation.call("pull", { name, passwords: passwordsIn(process.env) });
    return arrivalReport(invocation, pulled, pulled.remote);
  },
};
