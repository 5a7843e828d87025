// The worker thread's entry: warm engines for the folders of one editor window.
import { isAbsolute } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { createBirpc } from "birpc";
import { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { Advice } from "../../model/remedy";
import { moveStore } from "../stores/move-store";
import { engineStopped, fromReply, IncomingCalls, toReply } from "../socket/rpc";
import { WarmEngine } from "./warm-engine";
import type { HostFunctions, WorkerData, WorkerFolder, WorkerFunctions } from "./worker-protocol";

const port = parentPort;
if (!port) throw new Error("This script runs only as a worker thread.");
const { environment } = workerData as WorkerData;
let { isRestricted } = workerData as WorkerData;
const engines = new Map<string, WarmEngine>();

const calls = new IncomingCalls(
  (handle) => {
    const engine = engines.get(handle);
    if (!engine) throw engineStopped("the folder was closed");
    return engine;
  },
  (id, progress) => void host.progress(id, progress),
);

async function open(handle: string, { folder, storeParent, storeLocation }: WorkerFolder): Promise<string> {
  if (storeLocation && !isAbsolute(storeLocation)) {
    throw new CheckpointError(
      "INVALID_INPUT",
      `The store location "${storeLocation}" is not an absolute path.`,
      "Correct the setting.",
    );
  }
  const onNotice = (notice: Advice): void => void host.notice(notice);
  const engine = new WarmEngine({
    folder,
    environment,
    mayRunPrograms: () => !isRestricted,
    storeParent: storeLocation || storeParent,
    unsaved: async () => fromReply(await host.unsaved(handle)),
    storedPassword: async (url) => fromReply(await host.storedPassword(url)),
    onChange: () => void host.changed(handle),
    onNotice,
  });
  const { fs, registry } = engine.local;
  if (storeLocation)
    await moveStore({
      fs,
      registry,
      folder: engine.folder,
      storeParent: storeLocation,
      activity: new Activity(),
      onNotice,
    });
  await engine.start();
  engines.set(handle, engine);
  return engine.folder;
}

async function closeFolder(handle: string): Promise<void> {
  const engine = engines.get(handle);
  engines.delete(handle);
  calls.cancelAll(handle);
  await engine?.close();
}

const host = createBirpc<HostFunctions, WorkerFunctions>(
  {
    ...calls.functions,
    open: (handle, options) => toReply(() => open(handle, options)),
    endRestrictedMode: () => void (isRestricted = false),
    closeFolder,
    closeAll: async () => void (await Promise.all([...engines.keys()].map(closeFolder))),
  },
  {
    post: (message) => port.postMessage(message),
    on: (receive) => port.on("message", receive),
    eventNames: ["progress", "changed", "notice"],
    timeout: -1,
  },
);
