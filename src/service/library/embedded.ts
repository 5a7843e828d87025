// The engine inside another program. The library and the LangGraph saver share this one bundle.
import { randomBytes } from "node:crypto";
import { join, resolve, sep } from "node:path";
import type { CallOptions } from "../../model/activity";
import { CheckpointError, toCheckpointError } from "../../model/errors";
import type { OpenOptions } from "../../model/library";
import { operations, type InputOf, type OperationName, type OutputOf } from "../../model/operations";
import { withCommands } from "../../model/wording/remedy-commands";
import { memoryFileSystem } from "../../store/disk/memory-file-system";
import { nodeFileSystem } from "../../store/disk/node-file-system";
import type { FolderClient } from "../client";
import { connectWarm } from "../clients/connect-warm";
import { LocalClient } from "../clients/local-client";
import { POLL_MS, stampOf } from "../clients/store-stamp";

export { checkOpenOptions, checkOptionNames, workspaceOver } from "./workspace";

const QUIET_BEFORE_CACHES_MS = 5000;

export interface EmbeddedOptions extends OpenOptions {
  /** It may be left out only with a store in memory. */
  folder?: string;
}

/** It holds nothing that keeps a process alive, unless someone listens for changes. */
export class EmbeddedClient implements FolderClient {
  readonly folder: string;
  private readonly local: LocalClient;
  private readonly isShared: boolean;
  private readonly listeners = new Set<() => void>();
  private readonly running = new Set<Promise<unknown>>();
  private poller: NodeJS.Timeout | undefined;
  private cacheTimer: NodeJS.Timeout | undefined;
  private stamp = "";
  private isClosed = false;

  constructor({
    folder,
    store = "disk",
    onNotice = (message) => process.emitWarning(message),
  }: EmbeddedOptions) {
    const refuse = (message: string, hint: string): CheckpointError =>
      new CheckpointError("INVALID_INPUT", message, hint);
    if (store !== "disk" && store !== "memory")
      throw refuse(`There is no store called "${String(store)}".`, 'Use "disk" or "memory".');
    if (folder === undefined ? store === "disk" : typeof folder !== "string" || folder === "")
      throw refuse("No folder was named.", "Give the path of the project's folder.");
    this.isShared = store === "disk";
    const root = resolve(sep, `checkpoint-memory-${randomBytes(6).toString("hex")}`);
    const fs = this.isShared ? undefined : memoryFileSystem(root, nodeFileSystem);
    fs?.mkdir(join(root, "folder"), 0o700);
    const environment = fs ? { ...process.env, CHECKPOINT_HOME: join(root, "home") } : { ...process.env };
    this.local = new LocalClient({
      folder: folder ?? join(root, "folder"),
      environment,
      fs,
      onNotice: (notice) => onNotice(withCommands(notice)),
    });
    this.folder = this.local.folder;
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    this.requireOpen();
    const call = this.perform(name, input, options);
    this.running.add(call);
    return call.finally(() => this.running.delete(call));
  }

  private async perform<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    // An editor that has the folder open knows of unsaved text, which a save or a safety checkpoint must hold.
    const { prefersEditor, writes } = operations[name];
    const needsEditor = this.isShared && (prefersEditor ?? writes === "folder");
    try {
      const warm = needsEditor
        ? await connectWarm(this.folder, { ...process.env, CHECKPOINT_HOME: this.local.registry.home })
        : undefined;
      return await (warm
        ? warm.call(name, input, options).finally(() => warm.close())
        : this.local.call(name, input, options));
    } catch (error) {
      throw toCheckpointError(error);
    } finally {
      if (this.poller) setImmediate(() => this.tellOfChange());
      if (this.isShared && !this.isClosed)
        this.cacheTimer =
          this.cacheTimer?.refresh() ??
          setTimeout(() => this.local.saveCaches(), QUIET_BEFORE_CACHES_MS).unref();
    }
  }

  onChange(listener: () => void): () => void {
    this.requireOpen();
    const own = (): void => listener();
    if (!this.poller) this.stamp = stampOf(this.local);
    this.poller ??= setInterval(() => this.tellOfChange(), POLL_MS);
    this.listeners.add(own);
    return () => {
      this.listeners.delete(own);
      if (this.listeners.size === 0) this.stopPolling();
    };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.listeners.clear();
    this.stopPolling();
    clearTimeout(this.cacheTimer);
    await Promise.allSettled(this.running);
    await this.local.close();
  }

  private requireOpen(): void {
    if (this.isClosed)
      throw new CheckpointError("ENGINE_STOPPED", "The history has been closed.", "Open the folder again.");
  }

  private stopPolling(): void {
    clearInterval(this.poller);
    this.poller = undefined;
  }

  private tellOfChange(): void {
    const stamp = stampOf(this.local);
    if (stamp === this.stamp) return;
    this.stamp = stamp;
    for (const listener of [...this.listeners]) listener();
  }
}
