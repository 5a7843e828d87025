import { join } from "node:path";
import { Engine, type EngineOptions } from "../../engine/engine";
import { Activity, type CallOptions } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { CheckpointError, toCheckpointError } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { operations, type InputOf, type OperationName, type OutputOf } from "../../model/operations";
import { parseOrExplain } from "../../model/operations/parse-input";
import type { Advice } from "../../model/remedy";
import { nodeFileSystem } from "../../store/disk/node-file-system";
import { Git } from "../../workspace/git/git";
import { builtScript } from "./built-scripts";
import type { FolderClient } from "../client";
import { findStore } from "../stores/find-store";
import { checkpointHome, realPathOf, requireProjectFolder } from "../stores/places";
import { Registry } from "../stores/registry";
import { Windows } from "../socket/windows";
import type { Place } from "../stores/relink";
import { handlers, type Handler, type Host } from "./handlers";

export interface LocalOptions {
  folder: string;
  environment: NodeJS.ProcessEnv;
  /** Where the store is created, if the folder has none. */
  storeParent?: string;
  unsaved?: () => Promise<UnsavedText[]>;
  storedPassword?: EngineOptions["storedPassword"];
  mayRunPrograms?: EngineOptions["mayRunPrograms"];
  onNotice: (notice: Advice) => void;
  fs?: FileSystem;
  migrations?: EngineOptions["migrations"];
}

/** A folder's engine in this thread. It asks the registry at each call, so it follows a store that moves. */
export class LocalClient implements FolderClient {
  readonly folder: string;
  readonly fs: FileSystem;
  readonly registry: Registry;
  readonly windows: Windows;
  private engine: Engine | undefined;
  private durablyRegistered: string | undefined;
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
    this.windows = new Windows(this.registry.home, this.folder, options.onNotice);
  }

  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    const call = this.perform(name, input, options);
    this.running.add(call);
    try {
      return (await call) as OutputOf<Name>;
    } catch (error) {
      throw toCheckpointError(error);
    } finally {
      this.running.delete(call);
    }
  }

  /** As of the last call. Another takes its place when the store is made or moves. */
  get openEngine(): Engine | undefined {
    return this.engine;
  }

  saveCaches(): void {
    this.engine?.saveCaches();
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.running);
    this.engine?.close();
    this.engine = undefined;
  }

  private async perform(name: OperationName, input: unknown, options?: CallOptions): Promise<unknown> {
    if (!Object.hasOwn(operations, name)) {
      throw new CheckpointError(
        "INVALID_INPUT",
        `There is no operation called "${name}".`,
        "Update Checkpoint.",
      );
    }
    const { input: schema, store = "read" } = operations[name];
    const parsed: unknown = parseOrExplain(schema, input, "input");
    const handler = handlers[name] as Handler<Engine | Place, unknown, unknown>;
    const activity = new Activity(options);
    const host: Host = {
      place: this.place,
      main: this,
      open: (folder) =>
        new LocalClient({ ...this.options, folder, storeParent: undefined, unsaved: undefined }),
      createStore: () => this.engineFor(name, true, activity),
      newEngine: (location, folder) => this.newEngine(location, folder),
      newGit: () => new Git({ ...this.options, fs: this.fs }),
    };
    activity.throwIfCancelled();
    if (store === "none") return handler(host.place, parsed, activity, host);
    const engine = await this.engineFor(name, store === "create", activity);
    const work = (): unknown => handler(engine, parsed, activity, host);
    return store === "find" ? work() : engine.run(work, activity);
  }

  private async engineFor(name: OperationName, create: boolean, activity: Activity): Promise<Engine> {
    const store = await findStore(this.place, create, activity);
    if (this.engine?.store.path !== store.path || this.engine.store.exists !== store.exists) {
      this.engine?.discard();
      this.engine = this.newEngine(store);
    }
    if (store.exists && operations[name].writes !== "nothing" && this.durablyRegistered !== store.path) {
      this.registry.sync();
      this.durablyRegistered = store.path;
    }
    return this.engine;
  }

  private newEngine(store: EngineOptions["store"], folder = this.folder): Engine {
    const { environment, unsaved, storedPassword, onNotice, migrations } = this.options;
    return new Engine({
      fs: this.fs,
      folder,
      store,
      keyPath: join(this.registry.home, "forget.key"),
      environment,
      unsaved,
      unsavedElsewhere: this.options.fs ? undefined : () => this.windows.unsaved(),
      storedPassword,
      mayRunPrograms: this.options.mayRunPrograms,
      onNotice,
      migrations,
      scanThread: this.options.fs ? undefined : builtScript("scan-thread"),
    });
  }

  private get place(): Place {
    const { fs, registry, folder, options } = this;
    return {
      fs,
      registry,
      folder,
      storeParent: options.storeParent ?? registry.defaultStoreParent,
      onNotice: options.onNotice,
    };
  }
}
