import { dispatch } from "../engine/dispatch";
import { Engine } from "../engine/engine";
import { Activity, type CallOptions } from "../model/activity";
import type { UnsavedText } from "../model/checkpoint";
import { configKey, parseConfigValue } from "../model/config-values";
import { CheckpointError, toCheckpointError } from "../model/errors";
import type { FileSystem } from "../model/file-system";
import {
  operations,
  type InputOf,
  type OperationName,
  type OutputOf,
  type ParsedInputOf,
} from "../model/operations";
import { parseOrExplain } from "../model/parse-input";
import { nodeFileSystem } from "../store/node-file-system";
import type { FolderClient } from "./client";
import { checkpointHome, realPathOf, requireProjectFolder } from "./places";
import { Registry } from "./registry";

export interface LocalOptions {
  folder: string;
  environment: NodeJS.ProcessEnv;
  /** Where the store is created, if the folder has none. */
  storeParent?: string;
  unsaved?: () => Promise<UnsavedText[]>;
  onNotice: (message: string) => void;
  fs?: FileSystem;
}

/** Only these register a folder. If looking did too, a stray `list` would claim every project beneath it. */
const CREATES_STORE: readonly OperationName[] = ["save", "setPhase", "setConfig"];

/** A folder's engine in this thread. It asks the registry at each call, so it follows a store that moves. */
export class LocalClient implements FolderClient {
  readonly folder: string;
  readonly fs: FileSystem;
  readonly registry: Registry;
  private engine: Engine | undefined;
  private readonly running = new Set<Promise<unknown>>();

  constructor(private readonly options: LocalOptions) {
    this.fs = options.fs ?? nodeFileSystem;
    this.registry = new Registry(this.fs, checkpointHome(options.environment));
    try {
      this.folder = realPathOf(this.fs, options.folder);
      requireProjectFolder(this.fs, this.folder, options.environment);
    } catch (error) {
      throw toCheckpointError(error);
    }
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    const call = this.perform(name, input, options);
    this.running.add(call);
    try {
      return await call;
    } catch (error) {
      throw toCheckpointError(error);
    } finally {
      this.running.delete(call);
    }
  }

  saveCaches(): void {
    this.engine?.saveCaches();
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.running);
    this.engine?.close();
    this.engine = undefined;
  }

  private async perform<Name extends OperationName>(
    name: Name,
    input: unknown,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    if (!Object.hasOwn(operations, name)) {
      throw new CheckpointError(
        "INVALID_INPUT",
        `There is no operation called "${name}".`,
        "Update Checkpoint.",
      );
    }
    const parsed = parseOrExplain(operations[name].input, input, "input") as ParsedInputOf<Name>;
    // A wrong setting must not leave a new store behind.
    if (name === "setConfig") {
      const { key, value } = parsed as ParsedInputOf<"setConfig">;
      if (configKey(key) && value !== null) parseConfigValue(configKey(key), value);
    }
    const store = await this.findStore(CREATES_STORE.includes(name), new Activity(options));
    if (this.engine?.store.path !== store.path || this.engine.store.exists !== store.exists) {
      const { environment, unsaved, onNotice } = this.options;
      this.engine = new Engine({ fs: this.fs, folder: this.folder, store, environment, unsaved, onNotice });
    }
    return dispatch(this.engine, name, parsed, options);
  }

  private async findStore(create: boolean, activity: Activity): Promise<{ path: string; exists: boolean }> {
    const { folder, registry } = this;
    const registered = registry.find(folder);
    if (registered) return { path: registered.store, exists: true };
    if (!this.fs.stat(folder)) {
      throw new CheckpointError(
        "FOLDER_MISSING",
        `The folder ${folder} does not exist, and has no history.`,
        "Check the path.",
      );
    }
    const storeParent = this.options.storeParent ?? registry.defaultStoreParent;
    if (!create) return { path: registry.placeFor(folder, storeParent, () => true), exists: false };
    return { path: (await registry.register(folder, storeParent, activity)).store, exists: true };
  }
}
