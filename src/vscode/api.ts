// The library's API for other extensions, on the engines that this window already runs.
import { realpath } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import type * as vscode from "vscode";
import { CheckpointError } from "../model/errors";
import type { OpenWorkspace } from "../model/library";
import { operations } from "../model/operations";
import { checkOpenOptions, workspaceOver, type WatchedClient } from "../service/library/workspace";
import type { Folders } from "./folders/folders";
import type { TrackedFolder } from "./folders/tracked-folder";
import { requireTrustForRemotes } from "./ui/trust";

export interface Api {
  openWorkspace: OpenWorkspace;
}

export function apiOver(folders: Folders): Api {
  return {
    async openWorkspace(path, options = {}) {
      checkOpenOptions(options);
      const { store = "disk" } = options;
      if (typeof path !== "string" || !isAbsolute(path))
        throw new CheckpointError(
          "INVALID_INPUT",
          "The folder must be an absolute path.",
          "Give a workspace folder's uri.fsPath.",
        );
      if (store !== "disk")
        throw new CheckpointError(
          "INVALID_INPUT",
          "The editor has only the store on disk.",
          "Leave out `store`, or import the library.",
        );
      // An engine that has answered knows its real path.
      await Promise.allSettled(folders.all.map((each) => each.call("getConfig", {})));
      const [real] = await Promise.allSettled([realpath(path)]);
      const folder = folders.named(real.status === "fulfilled" ? real.value : resolve(path));
      await folder.call("getConfig", {});
      return workspaceOver(borrow(folders, folder));
    },
  };
}

/** Closing it ends only this caller's use of the folder. */
function borrow(folders: Folders, folder: TrackedFolder): WatchedClient {
  const listeners = new Set<vscode.Disposable>();
  let isClosed = false;
  return {
    folder: folder.folder,
    async call(name, input, options) {
      if (isClosed || !folders.all.includes(folder))
        throw new CheckpointError("ENGINE_STOPPED", "It has been closed.", "Open the folder again.");
      if (operations[name].callsRemote) requireTrustForRemotes();
      return folder.call(name, input, options);
    },
    onChange(listener) {
      const listening = folder.onDidChangeHistory(() => isClosed || listener());
      listeners.add(listening);
      return () => {
        listeners.delete(listening);
        listening.dispose();
      };
    },
    close() {
      isClosed = true;
      for (const listening of listeners) listening.dispose();
      listeners.clear();
      return Promise.resolve();
    },
  };
}
