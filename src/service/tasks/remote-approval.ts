// When a person must agree before a remote is sent anything. Both front ends follow it, each with its own question.
import { hasCode } from "../../model/errors";
import type { InputOf, OperationName, OutputOf } from "../../model/operations";
import type { Outgoing, Pushed, RemoteStatus } from "../../model/sharing";

export type Caller = <Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
) => Promise<OutputOf<Name>>;

export type RemoteChoices = Omit<InputOf<"changeRemote">, "name" | "approved">;

/** Shows what would be sent, and throws unless it is agreed to. `remote` is as it stays after a refusal. */
export type Agree = (plan: { remote: RemoteStatus; holds: Outgoing }) => Promise<void>;

/** A mirror is turned on only after the answer, since an approved remote would be sent to at once. */
export async function changeWithApproval(
  call: Caller,
  name: string,
  { mirror, ...sent }: RemoteChoices,
  agree: Agree,
): Promise<RemoteStatus> {
  const changed = await call("changeRemote", { name, ...sent, mirror: mirror ? undefined : mirror });
  const mustAsk = changed.mirror ? !changed.approved : mirror === true;
  return mustAsk ? approve(call, name, agree, { mirror: true }) : changed;
}

/** It asks before a first push, and again before one that would start a remote afresh because it has gone. */
export async function pushWithApproval(call: Caller, input: InputOf<"push">, agree: Agree): Promise<Pushed> {
  for (let questions = 0; ; questions++) {
    try {
      return await call("push", input);
    } catch (error) {
      if (!hasCode(error, "CONFIRMATION_REQUIRED") || questions === 2) throw error;
    }
    await approve(call, input.name, agree);
  }
}

/** It approves the settings that were shown, even if another process has widened them meanwhile. */
async function approve(
  call: Caller,
  given: string | undefined,
  agree: Agree,
  also: Pick<RemoteChoices, "mirror"> = {},
): Promise<RemoteStatus> {
  const plan = await call("previewPush", { name: given });
  await agree(plan);
  const { name, threads, prompts, ignored } = plan.remote;
  return call("changeRemote", { name, threads, prompts, ignored, ...also, approved: true });
}
