import { isDeepStrictEqual } from "node:util";
import type * as vscode from "vscode";
import { parseSetting } from "../../model/config-values";
import { hasCode } from "../../model/errors";
import type { FolderClient } from "../../service/client";
import type { Notifier } from "../ui/notifier";
import { isDoneTyping, MIRRORED_SETTINGS, userSetting, type MirroredSetting } from "./settings";

type NamedFolder = FolderClient & { name: string };

/**
 * Copies the user's settings to a folder's config. It remembers which it copied, so that one cleared while
 * the folder was closed is cleared there too, and one made on the command line is left alone.
 */
export class SettingsMirror {
  constructor(
    private readonly memory: vscode.Memento,
    private readonly notifier: Notifier,
  ) {}

  async applyAll(folder: NamedFolder): Promise<void> {
    for (const key of MIRRORED_SETTINGS) {
      if (userSetting(key) !== null || this.memory.get(copied(folder, key))) await this.apply(folder, key);
    }
  }

  async apply(folder: NamedFolder, key: MirroredSetting): Promise<void> {
    try {
      const config = await folder.call("getConfig", {});
      const value = userSetting(key);
      if (!isDeepStrictEqual(parseSetting({ key, value })[key], config[key]))
        await folder.call("setConfig", { key, value });
      await this.memory.update(copied(folder, key), value === null ? undefined : true);
    } catch (error) {
      void this.complain(folder, key, error);
    }
  }

  /** What is on its way to a valid value is no mistake. */
  private async complain(folder: NamedFolder, key: MirroredSetting, error: unknown): Promise<void> {
    if (hasCode(error, "INVALID_INPUT") && !(await isDoneTyping(key))) return;
    this.notifier.error(error, `The setting checkpoint.${key} was not applied to ${folder.name}.`);
  }
}

function copied({ folder }: NamedFolder, key: MirroredSetting): string {
  return `copied:${key}:${folder}`;
}
