// How long the thread that calls the engine, as the extension host does, is ever kept from its other work.
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { EngineWorker } from "../src/service/warm/engine-worker";
import { DIST, environmentIn } from "./programs";

/** Through a first save, a list, and a restore with its preview. */
export async function longestHold(root: string, folder: string, edit: () => Promise<void>) {
  const worker = new EngineWorker({
    script: join(DIST, "worker.js"),
    environment: environmentIn(join(root, "editor")),
    onLog: console.error,
  });
  const delay = monitorEventLoopDelay({ resolution: 1 });
  try {
    delay.enable();
    const client = await worker.open({
      folder,
      storeParent: join(root, "editor-storage"),
      unsaved: () => [],
      onChange: () => {},
    });
    const ref = (await client.call("save", {}, { onProgress: () => {} })).checkpoint.id;
    await client.call("list", { limit: 100 });
    delay.disable();
    const first = delay.max;
    await edit();
    const second = monitorEventLoopDelay({ resolution: 1 });
    second.enable();
    const { approval } = await client.call("restore", { ref, stage: "preview" });
    await client.call("restore", { ref, approved: approval });
    await client.call("status", {});
    second.disable();
    return Math.max(first, second.max) / 1e6;
  } finally {
    await worker.close();
  }
}
