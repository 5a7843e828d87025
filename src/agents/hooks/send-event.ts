// Gives the engine one event, and decides how long that is worth waiting for.
import type { Progress } from "../../model/activity";
import type { AgentEventInput } from "../../model/agent-event";
import type { OutputOf } from "../../model/operations";
import { needsBaseline } from "../../model/results";
import type { FolderClient } from "../../service/client";
import { outOfTime, type Deadline } from "./deadline";
import type { Happening } from "./dialect";

const POLL_MS = 100;
/** For a first save of the hook's own, or one that the agent's writes are about to follow. */
const FIRST_SAVE_MS = 3000;
const BEFORE_WRITES: readonly Happening["kind"][] = ["prompt", "command-start", "tool-start"];

/** A folder's first save can take minutes, so a hook that it holds up does not sit out its whole time. */
export async function sendEvent(
  client: FolderClient,
  event: AgentEventInput,
  deadline: Deadline,
): Promise<OutputOf<"agentEvent">> {
  const start = performance.now();
  let stage: Progress["stage"] | undefined;
  const onProgress = (progress: Progress): void => void (stage = progress.stage);
  // The deadline is shared with the hook's other folders, which must go on when this one is given up.
  const thisFolder = new AbortController();
  const signal = AbortSignal.any([deadline.signal, thisFolder.signal]);
  const reply = deadline.race(client.call("agentEvent", event, { signal, onProgress }));
  // What is about to be removed cannot be saved later.
  if (deadline.chosenSeconds !== undefined || ("isUrgent" in event.what && event.what.isUrgent)) return reply;

  let poll: NodeJS.Timeout | undefined;
  const heldUp = new Promise<void>((resolve) => {
    poll = setInterval(() => {
      const isBehindAnother = stage === "waiting" && !BEFORE_WRITES.includes(event.what.kind);
      if (isBehindAnother || (stage && performance.now() - start > FIRST_SAVE_MS)) resolve();
    }, POLL_MS);
  });
  const isFirstSave = heldUp.then(async () => needsBaseline(await client.call("overview", {})));
  try {
    if (!(await Promise.race([reply.then(() => false), isFirstSave]))) return await reply;
    thisFolder.abort();
    throw outOfTime("The folder's first save goes on in the background.");
  } finally {
    clearInterval(poll);
  }
}
