import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { createBirpc, type BirpcReturn } from "birpc";
import type { UnsavedText } from "../../model/checkpoint";
import { messageOf } from "../../model/errors";
import type { Advice } from "../../model/remedy";
import { Lock } from "../../store/disk/lock";
import { nodeFileSystem } from "../../store/disk/node-file-system";
import { STORE_FILES } from "../../store/directory/store-directory";
import type { FolderClient } from "../client";
import { checkpointHome } from "../stores/places";
import { Registry } from "../stores/registry";
import { engineStopped, fromReply, OutgoingCalls, toReply, type CallServer } from "../socket/rpc";
import type { HostFunctions, WorkerData, WorkerFolder, WorkerFunctions } from "./worker-protocol";

export interface EngineWorkerOptions {
  /** The built worker script. */
  script: string;
  environment: NodeJS.ProcessEnv;
  /** The editor is in Restricted Mode, so the engine runs no program, not even git. */
  isRestricted?: boolean;
  onLog: (notice: Advice) => void;
  /** The password that the editor keeps for a remote's URL. */
  storedPassword?: (url: string) => Promise<string | undefined>;
}

export interface OpenFolderOptions extends WorkerFolder {
  /** Asked at every save and safety checkpoint, including those that other processes request. */
  unsaved: () => UnsavedText[] | Promise<UnsavedText[]>;
  /** The history or the state of protection changed, through this process or any other. */
  onChange: () => void;
}

interface Thread {
  worker: Worker;
  engine: BirpcReturn<WorkerFunctions, HostFunctions>;
  /** The real path of each folder that this thread has open, by handle. */
  opened: Map<string, Promise<string>>;
}

/** Runs the engine off the caller's event loop. If the thread dies, the next call starts another. */
export class EngineWorker {
  private thread: Thread | undefined;
  private readonly folders = new Map<string, OpenFolderOptions & { realPath?: string }>();
  private readonly calls = new OutgoingCalls();
  private lastHandle = 0;
  private isRestricted: boolean;

  constructor(private readonly options: EngineWorkerOptions) {
    this.isRestricted = options.isRestricted ?? false;
  }

  /** There is no way back, since the editor restarts its extensions when trust is withdrawn. */
  endRestrictedMode(): void {
    this.isRestricted = false;
    void this.thread?.engine.endRestrictedMode();
  }

  async open(options: OpenFolderOptions): Promise<FolderClient> {
    const handle = String(++this.lastHandle);
    this.folders.set(handle, options);
    const folder = await this.ensureOpen(handle).catch((error: unknown) => {
      this.folders.delete(handle);
      throw error;
    });
    this.folders.set(handle, { ...options, realPath: folder });
    return {
      folder,
      call: async (name, input, callOptions) => {
        await this.ensureOpen(handle);
        if (!this.thread) throw engineStopped("its thread ended");
        const { engine } = this.thread;
        const server: CallServer = { call: engine.call, cancel: (id) => void engine.cancel(id) };
        return this.calls.call(server, handle, name, input, callOptions);
      },
      close: async () => {
        this.folders.delete(handle);
        if (this.thread?.opened.delete(handle)) await this.thread.engine.closeFolder(handle);
      },
    };
  }

  /** Saves are cancelled, and a write to a folder is allowed to finish. */
  async close(): Promise<void> {
    const { thread } = this;
    this.folders.clear();
    if (!thread) return;
    try {
      await thread.engine.closeAll();
    } finally {
      await thread.worker.terminate();
    }
  }

  private async ensureOpen(handle: string): Promise<string> {
    const options = this.folders.get(handle);
    if (!options) throw engineStopped("the folder was closed");
    const { engine, opened } = (this.thread ??= this.startThread());
    const { folder, storeParent, storeLocation } = options;
    const opening =
      opened.get(handle) ?? engine.open(handle, { folder, storeParent, storeLocation }).then(fromReply);
    opened.set(handle, opening);
    return opening.catch((error: unknown) => {
      opened.delete(handle);
      throw error;
    });
  }

  private startThread(): Thread {
    const { script, environment, onLog, storedPassword } = this.options;
    const workerData: WorkerData = { environment: { ...environment }, isRestricted: this.isRestricted };
    const worker = new Worker(script, { workerData });
    const { threadId } = worker;
    const functions: HostFunctions = {
      ...this.calls.functions,
      unsaved: (handle) => toReply(() => this.folders.get(handle)?.unsaved() ?? []),
      storedPassword: (url) => toReply(() => storedPassword?.(url)),
      changed: (handle) => this.folders.get(handle)?.onChange(),
      notice: onLog,
    };
    const engine = createBirpc<WorkerFunctions, HostFunctions>(functions, {
      post: (message) => worker.postMessage(message),
      on: (receive) => worker.on("message", receive),
      eventNames: ["cancel", "endRestrictedMode"],
      timeout: -1,
    });
    let why = "its thread ended";
    worker.on("error", (error) =>
      onLog(`The engine's thread failed: ${(why = error.message)}\n${error.stack}`),
    );
    worker.on("exit", () => {
      this.thread = undefined;
      this.clearLocks(threadId);
      void engine.$rejectPendingCalls(({ reject }) => reject(engineStopped(why)));
    });
    return { worker, engine, opened: new Map() };
  }

  /** To everyone else a dead thread's lock looks alive, because its process is. */
  private clearLocks(threadId: number): void {
    const registry = new Registry(nodeFileSystem, checkpointHome(this.options.environment));
    for (const { realPath } of this.folders.values()) {
      try {
        const store = realPath && registry.find(realPath)?.store;
        if (store) Lock.clearForThread(nodeFileSystem, join(store, STORE_FILES.locks), threadId);
      } catch (error) {
        this.options.onLog(`Could not clear the lock of ${realPath}: ${messageOf(error)}`);
      }
    }
  }
}
