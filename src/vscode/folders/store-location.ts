// The setting that says where stores are kept. Every beginning of a path is a path too, and the editor applies a setting
// while it is being typed, so nothing is moved and no folder is made until the user has agreed to the whole path.
import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute } from "node:path";
import type * as vscode from "vscode";
import { CheckpointError, systemCode } from "../../model/errors";
import { nameSome } from "../../model/wording";
import { isInside } from "../../service/stores/places";
import type { WorkerFolder } from "../../service/warm/worker-protocol";
import type { Notifier } from "../ui/notifier";
import { userSetting } from "./settings";

const AGREED = "agreedStoreLocation";

interface Movable {
  name: string;
  overview: { store: string } | null;
  reopen(): Promise<void>;
}

export class StoreLocation {
  constructor(
    private readonly workspaceStorage: string,
    private readonly memory: vscode.Memento,
    private readonly notifier: Notifier,
  ) {}

  /** Where to open a folder's engine. Only `storeLocation` moves a store. */
  placeFor(folder: string): Omit<WorkerFolder, "folder"> {
    const path = typedPath();
    if (path === undefined || !isAbsolute(path)) return { storeParent: this.workspaceStorage };
    if (path === this.memory.get(AGREED)) return { storeParent: this.workspaceStorage, storeLocation: path };
    // A rebuilt container has forgotten the agreement, and must find its stores on the volume again.
    return { storeParent: canHoldStoreOf(folder, path) ? path : this.workspaceStorage };
  }

  offerMove(folders: () => readonly Movable[]): void {
    const path = typedPath();
    if (path === undefined) return;
    try {
      if (!isAbsolute(path))
        throw new CheckpointError(
          "INVALID_INPUT",
          `"${path}" is not an absolute path.`,
          "Give a full path, or one that starts with ~.",
        );
      const real = resolved(path);
      const names = folders()
        .filter(({ overview }) => overview && !isInside(resolved(overview.store), real))
        .map(({ name }) => name);
      if (names.length === 0) return;
      this.notifier.info(
        `Move the history of ${nameSome(names)}, and of folders that you open later, to ${path}?`,
        {
          "Move History": () => this.move(path, folders),
        },
      );
    } catch (error) {
      this.notifier.error(error, "The setting checkpoint.storeLocation was not applied.");
    }
  }

  private async move(path: string, folders: () => readonly Movable[]): Promise<void> {
    // A notification cannot be withdrawn, so this one may be about what was typed on the way.
    if (path !== typedPath()) return this.offerMove(folders);
    await this.memory.update(AGREED, path);
    await Promise.all(folders().map((folder) => folder.reopen()));
  }
}

function typedPath(): string | undefined {
  return userSetting("storeLocation")?.replace(/^~(?=$|[/\\])/, () => homedir());
}

function canHoldStoreOf(folder: string, path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return statSync(path).isDirectory() && !isInside(resolved(path), resolved(folder));
  } catch (error) {
    // The offer to move follows, and accepting it reports the cause.
    if (systemCode(error)) return false;
    throw error;
  }
}

function resolved(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
