// Opens a remote with the password that belongs to it.
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode } from "../../model/errors";
import { advise } from "../../model/remedy";
import { passwordVariableOf, type RemoteSettings } from "../../model/sharing";
import { openRemote } from "../../remotes/open-remote";
import type { Remote } from "../../remotes/remote";
import { parseRemoteUrl } from "../../remotes/remote-url";
import type { Engine } from "../engine";
import { salvageBlocks } from "./remote-format";

export interface Calling {
  /** The caller's environment variables that hold passwords. */
  passwords?: Record<string, string>;
  timeoutMs?: number;
}

const USUAL_VARIABLES = { file: undefined, postgres: "PGPASSWORD", redis: "REDISCLI_AUTH" };

export async function withRemote<T>(
  engine: Engine,
  { name, url }: RemoteSettings,
  { passwords, timeoutMs }: Calling,
  { signal }: Activity,
  use: (remote: Remote) => Promise<T>,
): Promise<T> {
  const { environment, storedPassword } = engine.options;
  const [own, usual] = [passwordVariableOf(name), USUAL_VARIABLES[parseRemoteUrl(url).kind]];
  const password =
    usual &&
    (passwords?.[own] ||
      (await storedPassword?.(url)) ||
      environment[own] ||
      passwords?.[usual] ||
      environment[usual]);
  try {
    const remote = await openRemote({
      url,
      password: password || undefined,
      signal,
      timeoutMs,
      salvage: salvageBlocks,
    });
    try {
      return await use(remote);
    } finally {
      await remote.close();
    }
  } catch (error) {
    if (!hasCode(error, "REMOTE_DENIED") || !usual) throw error;
    throw new CheckpointError(
      error.code,
      error.message,
      advise`Check the user's rights, and give the password with ${{ kind: "setPassword", remote: name, variable: own }}.`,
    );
  }
}
