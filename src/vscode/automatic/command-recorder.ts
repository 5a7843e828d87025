import type * as vscode from "vscode";
import { isOn } from "../../model/config";
import { messageOf } from "../../model/errors";
import type { CommandRun } from "../../model/command-run";
import type { Folders } from "../folders/folders";
import type { TrackedFolder } from "../folders/tracked-folder";
import { holdsDirectory } from "../unsaved/documents";
import { isOwnRun } from "./own-run";

const COMMANDS_REMEMBERED = 20;

export interface Started {
  /** A shell's command line, or a program and its arguments. */
  command: string | string[];
  directory: string;
  /** What its task's group says that it is. */
  kind?: CommandRun["kind"];
  /** Why its exit code cannot be taken as its result. */
  unreliable?: string;
}

/** Call it when the command ends. */
export type End = (exitCode: number | undefined) => void;

/** Tells the engine of commands that the editor sees start and end. A failure goes to the log and the status bar. */
export class CommandRecorder {
  private readonly seen = new WeakMap<TrackedFolder, string[]>();

  constructor(
    private readonly folders: Folders,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** What has run in a folder since the window opened, newest first. It is kept only in memory. */
  seenIn(folder: TrackedFolder): string[] {
    return this.seen.get(folder) ?? [];
  }

  start(started: Started): End {
    const starting = this.silently(() => this.begin(started, Date.now()));
    return (exitCode) => {
      const ending = { exitCode: exitCode ?? null, endedAt: Date.now() };
      void this.silently(async () => {
        const running = await starting;
        if (running?.run) await running.folder.call("commandEnded", { run: running.run, ...ending });
        const { command, directory } = started;
        await running?.folder.call("saveWorktrees", { after: { command, directory } });
      });
    };
  }

  private async begin(
    { command, directory, kind, unreliable }: Started,
    startedAt: number,
  ): Promise<{ folder: TrackedFolder; run?: CommandRun } | undefined> {
    // Of nested folders, the innermost.
    const [folder] = this.folders.all
      .filter((each) => holdsDirectory(each, directory))
      .sort((a, b) => b.folder.length - a.folder.length);
    if (!folder?.config || isOwnRun(command)) return undefined;
    const line = typeof command === "string" ? command.trim() : command.join(" ");
    this.seen.set(folder, [...new Set([line, ...this.seenIn(folder)])].slice(0, COMMANDS_REMEMBERED));

    const check =
      Boolean(kind) && isOn(folder.config, "auto.checks") && folder.config.checkCommands.length === 0;
    const { run } = await folder.call("commandStarted", { command, directory, startedAt, check });
    if (!run) return { folder };
    return {
      folder,
      run: { ...run, kind: (check && kind) || run.kind, unreliable: unreliable ?? run.unreliable },
    };
  }

  private async silently<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      this.log.warn(`A command was not recorded: ${messageOf(error)}`);
      return undefined;
    }
  }
}
