import { resolve } from "node:path";
import { Activity, type Progress } from "../model/activity";
import { hasCode, messageOf } from "../model/errors";
import type { InputOf, OperationName, OutputOf } from "../model/operations";
import type { Advice } from "../model/remedy";
import type { SearchHit } from "../model/search";
import type { FolderClient } from "../service/client";
import { startUpkeepIfDue } from "../service/clients/cold-upkeep";
import { connectFolder } from "../service/clients/connect";
import { locateFolder } from "../service/stores/locate";
import { usageError } from "./failure";
import { toAnyPath, toFolderPath } from "./input/folder-path";
import type { Channel } from "./terminal/channel";
import { ProgressLine } from "./terminal/progress-line";
import { warningLine } from "./text/session";
import { spellCommand, type Spell } from "../model/wording/remedy-commands";

const MAX_RECONNECTIONS = 3;

export interface GlobalOptions {
  C?: string;
  json: boolean;
  yes?: boolean;
}

interface CallControls {
  isCancellable?: boolean;
  /** Cancels the call, as Ctrl-C does. */
  stopOn?: AbortSignal;
  /** Called while no progress line is in the way. */
  onHits?: (hits: SearchHit[]) => void;
}

/** What one run of a command works with: the folder's engine, the terminal and Ctrl-C. */
export class Invocation {
  private readonly cancellation = new AbortController();
  private isCancellable = true;
  private readonly cancel = (): void => void (this.isCancellable && this.cancellation.abort());
  /** Failures that the engine could work around. They wait until no progress line is in the way. */
  private readonly notices: Advice[] = [];
  private client: FolderClient | undefined;
  private located: string | undefined;
  readonly signal = this.cancellation.signal;

  constructor(
    readonly options: GlobalOptions,
    /** The operands that followed `--`. Commander hands them over mixed with the others. */
    readonly afterDashes: string[],
    readonly stdout: Channel,
    readonly stderr: Channel,
  ) {
    // Only once: a second Ctrl-C ends the process, which the store's journal makes safe.
    process.once("SIGINT", this.cancel).once("SIGTERM", this.cancel);
    stdout.spell = stderr.spell = this.spell;
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    { isCancellable = true, stopOn, onHits }: CallControls = {},
  ): Promise<OutputOf<Name>> {
    const client = await this.connect();
    const signal = stopOn ? AbortSignal.any([this.signal, stopOn]) : isCancellable ? this.signal : undefined;
    new Activity({ signal }).throwIfCancelled();
    const progress = new ProgressLine(process.stderr);
    const onProgress = (now: Progress): void => {
      if (!onHits || !now.hits?.length) return progress.show(now);
      progress.erase();
      onHits(now.hits);
    };
    try {
      return await client.call(name, input, { signal, onProgress });
    } finally {
      progress.erase();
    }
  }

  /** For a call that is safe to repeat, made long after connecting: the warm engine may have gone. */
  async callAcrossRestarts<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: { isCancellable: boolean },
  ): Promise<OutputOf<Name>> {
    for (let reconnections = 0; ; reconnections++) {
      try {
        return await this.call(name, input, options);
      } catch (error) {
        if (!hasCode(error, "ENGINE_STOPPED") || reconnections === MAX_RECONNECTIONS) throw error;
        await this.client?.close();
        this.client = undefined;
      }
    }
  }

  /** Call after a save, which has worked whether or not this does. */
  async startUpkeep(): Promise<void> {
    const launch = { script: process.argv[1] ?? "", environment: process.env };
    await startUpkeepIfDue(await this.connect(), launch).catch((error: unknown) =>
      this.notice(
        `Scrubbing, cleaning up or mirroring in the background could not start (${messageOf(error)}). Run \`${this.spell("watch")}\`.`,
      ),
    );
  }

  readonly notice = (notice: Advice): void => void this.notices.push(notice);

  /** From now on, Ctrl-C cancels no call. */
  ignoreCancellation(): void {
    this.isCancellable = false;
  }

  /** For a command that names its folder itself. Call it before anything else. */
  workOn(folder: string): void {
    this.located = folder;
  }

  get folder(): string {
    return this.client?.folder ?? (this.located ??= this.locate());
  }

  /** With links followed, which `folder` has only once a call has been made. */
  async realFolder(): Promise<string> {
    return (await this.connect()).folder;
  }

  /** A PATH argument, as the engine wants it. */
  async path(given: string, convert = toFolderPath): Promise<string> {
    const { folder } = await this.connect();
    return convert(given, folder, this.options.C === undefined ? process.cwd() : folder);
  }

  /** Absolute if it is outside the folder. */
  anyPath(given: string): Promise<string> {
    return this.path(given, toAnyPath);
  }

  async paths(given: readonly string[]): Promise<string[]> {
    const paths: string[] = [];
    for (const path of given) paths.push(await this.path(path));
    return paths;
  }

  /** It has -C where, without that, it would mean another folder or other paths. */
  readonly spell: Spell = (...words) => {
    const isPlaced = Boolean(this.options.C) || words.some((word) => typeof word !== "string");
    return spellCommand([
      ...(isPlaced && this.folder !== process.cwd() ? ["-C", this.folder] : []),
      ...words,
    ]);
  };

  /** The COMMAND of `-- COMMAND...`. Without the dashes, its own -C or --yes would be taken away from it. */
  childCommand(operands: readonly string[], example: string): { program: string; args: string[] } {
    const [program, ...args] = this.afterDashes;
    if (!program || this.beforeDashes(operands).length > 0)
      throw usageError("The command has to follow --.", `For example: ${example}`);
    return { program, args };
  }

  /** The operands that came before `--`. */
  beforeDashes(operands: readonly string[]): string[] {
    return operands.slice(0, Math.max(0, operands.length - this.afterDashes.length));
  }

  async close(): Promise<void> {
    process.off("SIGINT", this.cancel).off("SIGTERM", this.cancel);
    await this.client?.close();
    this.client = undefined;
    await this.stderr.writeLines(this.notices.splice(0).map(warningLine));
  }

  private async connect(): Promise<FolderClient> {
    return (this.client ??= await connectFolder({
      folder: this.folder,
      environment: process.env,
      onNotice: this.notice,
    }));
  }

  private locate(): string {
    const { C: directory } = this.options;
    if (directory === undefined) return locateFolder({ directory: process.cwd(), environment: process.env });
    // An unset shell variable must not come to mean the current directory.
    if (directory === "")
      throw usageError("The folder after -C is empty.", "Name a folder, or leave -C out.");
    return resolve(directory);
  }
}
