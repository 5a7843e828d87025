// Adding, changing and listing remotes.
import { isDeepStrictEqual } from "node:util";
import type { Activity } from "../../model/activity";
import { parseAge } from "../../model/config-values";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import { passwordVariableOf, type RemoteSettings, type RemoteStatus } from "../../model/sharing";
import { parseRemoteUrl } from "../../remotes/remote-url";
import {
  readRemoteHealth,
  readRemotes,
  writeRemoteHealth,
  writeRemotes,
} from "../../store/directory/remote-files";
import type { Store } from "../../store/store";
import { pathInFolder } from "../../workspace/folder-path";
import type { Engine } from "../engine";
import { probe } from "./probe";
import { failureOf } from "./remote-health";

export function remotes({ store }: Engine): RemoteStatus[] {
  return readRemotes(store).map((settings) => statusOf(store, settings));
}

export function statusOf(store: Store, settings: RemoteSettings): RemoteStatus {
  const health = readRemoteHealth(store, settings.name);
  const [{ lastPushedAt }, failure] = [health, failureOf(health)];
  return { ...settings, passwordVariable: passwordVariableOf(settings.name), lastPushedAt, failure };
}

/** What was typed is not repeated in a message: it may be a URL with a password, in the wrong place. */
export function findRemote(store: Store, name: string | undefined): RemoteSettings {
  const all = readRemotes(store);
  const found = name === undefined && all.length === 1 ? all[0] : all.find(isCalled(name ?? "origin"));
  if (found) return found;
  if (all.length === 0)
    throw new CheckpointError(
      "UNKNOWN_REF",
      "This folder has no remote.",
      advise`Add one with ${{ kind: "addRemote" }}.`,
    );
  throw new CheckpointError(
    name === undefined ? "INVALID_INPUT" : "UNKNOWN_REF",
    name === undefined ? "There are several remotes." : "There is no remote of that name.",
    `Name one of: ${all.map((each) => each.name).join(", ")}.`,
  );
}

/** Gives the URL as it is kept. */
export function checkRemoteUrl({ fs, folder }: Pick<Engine, "fs" | "folder">, typed: string): string {
  const { url, directory } = parseRemoteUrl(typed);
  parseAge(new URL(url).searchParams.get("expiry") ?? "off");
  if (directory === undefined || pathInFolder(fs, folder, directory) === undefined) return url;
  throw new CheckpointError(
    "INVALID_INPUT",
    "A remote cannot be inside the folder that it keeps.",
    "Choose another directory.",
  );
}

export function addRemote(
  engine: Engine,
  input: ParsedInputOf<"addRemote">,
  activity: Activity,
): Promise<RemoteStatus> {
  const { store } = engine;
  const { name, mirror = false, threads = [], prompts = false, ignored = false } = input;
  const settings = {
    name,
    url: checkRemoteUrl(engine, input.url),
    mirror,
    threads,
    prompts,
    ignored,
    approved: false,
    ...(input.sameProject && { sameProject: true }),
  };
  return store.withLock(activity, () => {
    const all = readRemotes(store);
    if (all.some(isCalled(name)))
      throw new CheckpointError(
        "INVALID_INPUT",
        `There is already a remote called "${name}".`,
        "Remove it first, or choose another name.",
      );
    writeRemoteHealth(store, name, null);
    writeRemotes(store, [...all, settings]);
    return statusOf(store, settings);
  });
}

export function changeRemote(
  { store }: Engine,
  input: ParsedInputOf<"changeRemote">,
  activity: Activity,
): Promise<RemoteStatus> {
  findRemote(store, input.name);
  return store.withLock(activity, () => {
    const old = findRemote(store, input.name);
    const {
      mirror = old.mirror,
      threads = old.threads,
      prompts = old.prompts,
      ignored = old.ignored,
    } = input;
    const hasMoreThreads =
      old.threads.length > 0 &&
      (threads.length === 0 || threads.some((pattern) => !old.threads.includes(pattern)));
    const { onlyIncluded, ...rest } = old;
    const isAskedAnew = input.ignored !== undefined && input.approved === undefined;
    const hasMoreFiles = ignored && (!old.ignored || (onlyIncluded && isAskedAnew));
    const sendsMore = hasMoreThreads || (prompts && !old.prompts) || hasMoreFiles;
    const settings = {
      ...rest,
      ...(onlyIncluded && !isAskedAnew && { onlyIncluded }),
      mirror,
      threads,
      prompts,
      ignored,
      approved: input.approved ?? (old.approved && !sendsMore),
      ...(input.sameProject && { sameProject: true }),
    };
    // What was agreed to showed the loss, so the next push may start the remote afresh.
    const { code } = statusOf(store, old).failure ?? {};
    if (input.approved && code === "REMOTE_LOST") writeRemoteHealth(store, old.name, { seen: { ids: [] } });
    if (input.sameProject && code === "REMOTE_UNRELATED")
      writeRemoteHealth(store, old.name, { failure: null, readFailure: null });
    if (!isDeepStrictEqual(threads, old.threads)) writeRemoteHealth(store, old.name, { pushedUpTo: 0 });
    writeRemotes(
      store,
      readRemotes(store).map((each) => (each.name === old.name ? settings : each)),
    );
    return statusOf(store, settings);
  });
}

export function removeRemote(
  { store }: Engine,
  { name }: ParsedInputOf<"removeRemote">,
  activity: Activity,
): Promise<RemoteStatus> {
  findRemote(store, name);
  return store.withLock(activity, () => {
    const old = statusOf(store, findRemote(store, name));
    writeRemotes(
      store,
      readRemotes(store).filter((each) => each.name !== old.name),
    );
    writeRemoteHealth(store, old.name, null);
    return old;
  });
}

export function probeRemote(
  engine: Engine,
  input: ParsedInputOf<"probeRemote">,
  activity: Activity,
): Promise<{ checkpoints: number }> {
  return probe(engine, findRemote(engine.store, input.name), input, activity);
}

/** In any letter case, as the password's variable is. */
function isCalled(name: string): (remote: RemoteSettings) => boolean {
  return (remote) => remote.name.toLowerCase() === name.toLowerCase();
}
