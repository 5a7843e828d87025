// LangGraph's own suite for savers, run on the built one. It needs vitest, which nothing else here uses.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { deltaChannelHistoryTests, validate } from "@langchain/langgraph-checkpoint-validation";
import { WorkspaceSaver } from "../../dist/langgraph.mjs";

const folders = new Map<WorkspaceSaver, string>();

const initializer = {
  checkpointerName: "session-checkpoints",
  createCheckpointer() {
    const folder = join(mkdtempSync(join(tmpdir(), "chk-")), "project");
    mkdirSync(folder);
    process.env.CHECKPOINT_HOME = join(dirname(folder), "home");
    const saver = new WorkspaceSaver({ folder });
    folders.set(saver, folder);
    return saver;
  },
  async destroyCheckpointer(saver: WorkspaceSaver) {
    await saver.close();
    rmSync(dirname(folders.get(saver)!), { recursive: true });
  },
};

validate(initializer);
deltaChannelHistoryTests(initializer);
