import { join } from "node:path";
import { dispatch } from "../../engine/dispatch";
import { Engine, type EngineOptions } from "../../engine/engine";
import { importBundle } from "../../engine/sharing/bundles";
import { checkRemoteUrl } from "../../engine/sharing/remotes";
import { forget } from "../../engine/upkeep/forget";
import { isBisecting } from "../../engine/lookup/lease";
import { Activity, type CallOptions } from "../../model/activity";
import type { UnsavedText } from "../../model/checkpoint";
import { parseSetting } from "../../model/config-values";
import { CheckpointError, toCheckpointError } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import {
  operations,
  type InputOf,
  type OperationName,
  type OutputOf,
  type ParsedInputOf,
} from "../../model/operations";
import { parseOrExplain } from "../../model/parse-input";
import type { Outcome, Overview } from "../../model/results";
import type { Forgotten } from "../../model/storage";
import { nodeFileSystem } from "../../store/disk/node-file-system";
import { builtScript } from "./built-scripts";
import type { FolderClient } from "../client";
import { doctor } from "../tasks/doctor";
import { findStore, movedWarnings } from "../stores/find-store";
import { checkpointHome, realPathOf, requireProjectFolder } from "../stores/places";
import { Registry } from "../stores/registry";
import { relatedStores } from "../stores/related-stores";
import { catchUpWithSide, forkInto } from "../tasks/side-folder";
import { Windows } from "../socket/windows";
import { listStores, removeStore } from "../stores/stores";
import { listOrphans, relink, type Place } from "../stores/relink";

export interface LocalOptions {
  folder: string;
  environment: NodeJS.ProcessEnv;
  /** Where the store is created, if the folder has none. */
  storeParent?: string;
  unsaved?: () => Promise<UnsavedText[]>;
  storedPassword?: EngineOptions["storedPassword"];
  onNotice: (message: string) => void;
  fs?: FileSystem;
  migrations?: EngineOptions["migrations"];
}

/** Only these register a folder. If looking did too, a stray `list` would claim every project beneath it. */
const CREATES_STORE: readonly OperationName[] = [
  "save",
  "setPhase",
  "setStep",
  "decide",
  "setChannel",
  "clearChannel",
  "editSession",
  "requestGate",
  "handoff",
  "agentEvent",
  "commandStarted",
  "commandEnded",
  "setConfig",
  "include",
  "markOffered",
  "putGraphStep",
  "putGraphWrites",
  "addRemote",
];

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

  /** As of the last call. It turns false by itself if the writing process dies. */
  get isWriteRunning(): boolean {
    const store = this.engine?.store;
    return store !== undefined && (store.isWriteRunning || isBisecting(store.writes));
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
    const parsed: unknown = parseOrExplain(operations[name].input, input, "input");
    const activity = new Activity(options);
    if (name === "doctor") return doctor(this.place, this, parsed as ParsedInputOf<"doctor">, options);
    if (name === "orphans") return listOrphans(this.place);
    if (name === "stores") return listStores(this.place);
    if (name === "removeStore")
      return removeStore(this.place, (parsed as ParsedInputOf<"removeStore">).folder, activity);
    if (name === "relink") return relink(this.place, (parsed as ParsedInputOf<"relink">).from, activity);
    // A wrong setting must not leave a new store behind.
    if (name === "setConfig") parseSetting(parsed as ParsedInputOf<"setConfig">);
    if (name === "addRemote") checkRemoteUrl(this, (parsed as ParsedInputOf<"addRemote">).url);

    const engine = await this.engineFor(name, CREATES_STORE.includes(name), activity);
    if (name === "importBundle") {
      const { file } = parsed as ParsedInputOf<"importBundle">;
      const withStore = (): Promise<Engine> => this.engineFor(name, true, activity);
      return engine.run(() => importBundle(engine, file, withStore, activity), activity);
    }
    if (name === "forget")
      return engine.run(() => this.forget(engine, parsed as ParsedInputOf<"forget">, activity), activity);
    const open = (folder: string): LocalClient =>
      new LocalClient({ ...this.options, folder, storeParent: undefined, unsaved: undefined });
    const folders = { main: this, engine, open };
    const forking = name === "fork" ? (parsed as ParsedInputOf<"fork">) : undefined;
    if (forking?.into !== undefined) return forkInto(folders, forking, forking.into, options);
    const warnings =
      name === "merge"
        ? await catchUpWithSide(folders, (parsed as ParsedInputOf<"merge">).name, options)
        : [];
    const result = await dispatch(engine, name, parsed as ParsedInputOf<typeof name>, options);
    if (name === "merge") (result as Outcome).warnings.unshift(...warnings);
    if (name === "overview" || name === "status")
      (result as Overview).warnings.push(...movedWarnings(this.place));
    return result;
  }

  private async engineFor(name: OperationName, create: boolean, activity: Activity): Promise<Engine> {
    const store = await findStore(this.place, create, activity);
    if (this.engine?.store.path !== store.path || this.engine.store.exists !== store.exists) {
      this.engine = this.newEngine(store);
    }
    if (store.exists && operations[name].writes !== "nothing" && this.durablyRegistered !== store.path) {
      this.registry.sync();
      this.durablyRegistered = store.path;
    }
    return this.engine;
  }

  private newEngine(store: EngineOptions["store"]): Engine {
    const { environment, unsaved, storedPassword, onNotice, migrations } = this.options;
    return new Engine({
      fs: this.fs,
      folder: this.folder,
      store,
      keyPath: join(this.registry.home, "forget.key"),
      environment,
      unsaved,
      unsavedElsewhere: this.options.fs ? undefined : () => this.windows.unsaved(),
      storedPassword,
      onNotice,
      migrations,
      scanThread: this.options.fs ? undefined : builtScript("scan-thread"),
    });
  }

  private async forget(
    engine: Engine,
    input: ParsedInputOf<"forget">,
    activity: Activity,
  ): Promise<Forgotten> {
    const related = (await relatedStores(this.place, engine, activity)).map(({ store, ...rest }) => ({
      ...rest,
      engine: this.newEngine({ path: store, exists: true }),
    }));
    try {
      return await forget(engine, input, activity, related);
    } finally {
      for (const each of related) each.engine.close();
    }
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
