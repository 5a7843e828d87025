import { resolve } from "node:path";
import type { CallOptions } from "../model/activity";
import { CheckpointError } from "../model/errors";
import type { Workspace, WriteOptions } from "../model/library";
import type { InputOf, OperationName, OutputOf } from "../model/operations";
import type { FolderClient } from "./client";

export interface WatchedClient extends FolderClient {
  onChange(listener: () => void): () => void;
}

/** Fields of the operations that are no part of the library, and so must not come to be relied on. */
const PRIVATE_FIELDS = [
  "stage",
  "approved",
  "restoreUnsaved",
  "group",
  "ifDue",
  "inherited",
  "hasCheck",
  "branch",
];

/** The library's methods on any client. The engine checks the options, so a misspelt one is an error. */
export function workspaceOver(client: WatchedClient): Workspace {
  async function call<Name extends OperationName>(
    name: Name,
    options: CallOptions = {},
    more: Partial<InputOf<Name>> = {},
  ): Promise<OutputOf<Name>> {
    const { signal, onProgress, ...rest } = options;
    const unknown = PRIVATE_FIELDS.find((field) => field in rest);
    if (unknown)
      throw new CheckpointError("INVALID_INPUT", `There is no option "${unknown}".`, "Leave it out.");
    return client.call(name, { ...rest, ...more } as InputOf<Name>, { signal, onProgress });
  }
  function write<Name extends OperationName>(
    name: Name,
    { dryRun, ...options }: WriteOptions = {},
    more: Partial<InputOf<Name>> = {},
  ): Promise<OutputOf<Name>> {
    return call(name, options, { ...more, stage: dryRun ? "preview" : "apply" });
  }

  return {
    folder: client.folder,
    save: (options) => call("save", options),
    setPhase: (phase, options) => call("setPhase", options, { phase }),
    list: (options) => call("list", options),
    show: (ref, options) => call("show", options, { ref }),
    status: (options) => call("status", options),
    diff: (from, { to, ...options } = {}) =>
      call("compare", options, {
        from: { kind: "checkpoint", ref: from },
        to: to === undefined ? { kind: "folder" } : { kind: "checkpoint", ref: to },
      }),
    read: async (ref, path, options) =>
      new Uint8Array((await call("read", options, { side: { kind: "checkpoint", ref }, path })).bytes),
    brief: async (options) => (await call("brief", options)).text,
    restore: (ref, options) => write("restore", options, { ref }),
    revert: (ref, { turn, ...options } = {}) =>
      write("revert", options, { what: { kind: turn ? "turn" : "checkpoint", ref } }),
    undo: (options) => write("undo", options),
    redo: (options) => write("redo", options),
    threads: (options) => call("threads", options),
    fork: (name, { into, ...options } = {}) => write("fork", options, { name, into: into && resolve(into) }),
    switchThread: (name, options) => write("switchThread", options, { name }),
    merge: (name, options) => write("merge", options, { name }),
    label: (ref, label, options) => call("label", options, { ref, label }),
    pin: (ref, { pinned = true, ...options } = {}) => call("pin", options, { ref, pinned }),
    delete: (ref, options) => call("delete", options, { ref }),
    prune: (options) => call("prune", options),
    onChange: (listener) => client.onChange(listener),
    close: () => client.close(),
  };
}
