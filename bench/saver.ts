// The LangGraph saver beside the official SQLite one, over one long conversation.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { AIMessage, HumanMessage, type BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { emptyCheckpoint, type BaseCheckpointSaver } from "@langchain/langgraph-checkpoint";
import { userCache } from "../scripts/setup/places.mjs";
import { sizeOnDisk } from "../src/store/disk/disk-use";
import { nodeFileSystem } from "../src/store/disk/node-file-system";
import { bytes, median, printTable, ratio, time } from "./measure";
import { DIST, run } from "./programs";
import { randomNumbers, sourceText } from "./trees";

const STEPS = 1000;
const MESSAGE_BYTES = 400;
const SQLITE_SAVER = "@langchain/langgraph-checkpoint-sqlite";
const LATEST = { configurable: { thread_id: "conversation" } };

/** It has a native addon, so it is no dependency of the project. It shares our copy of LangGraph. */
function loadSqliteSaver() {
  const directory = join(userCache(), "sqlite-saver");
  const modules = join(directory, "node_modules");
  if (!fs.existsSync(join(modules, "better-sqlite3/build/Release/better_sqlite3.node"))) {
    console.log(`Installing ${SQLITE_SAVER} into ${directory}. It may take minutes to compile.`);
    fs.rmSync(directory, { recursive: true, force: true });
    fs.mkdirSync(directory, { recursive: true });
    fs.writeFileSync(join(directory, "package.json"), '{"private":true}');
    const node = resolve(process.execPath, "../..");
    const headers = fs.existsSync(join(node, "include/node/node.h")) ? { npm_config_nodedir: node } : {};
    const env = { ...headers, ...process.env };
    run("npm", ["install", "--legacy-peer-deps", `${SQLITE_SAVER}@1.0.4`], { cwd: directory, env });
  }
  for (const name of ["@langchain/core", "@langchain/langgraph-checkpoint"]) {
    fs.rmSync(join(modules, name), { recursive: true, force: true });
    fs.symlinkSync(resolve(DIST, "../node_modules", name), join(modules, name), "junction");
  }
  return createRequire(join(directory, "package.json"))(SQLITE_SAVER).SqliteSaver;
}

function contender(saver: BaseCheckpointSaver) {
  const times = {
    put: [] as number[],
    putWrites: [] as number[],
    getTuple: [] as number[],
    "getTuple again": [] as number[],
  };
  return { saver, times, config: LATEST as RunnableConfig };
}

export async function saver(root: string, folder: string) {
  process.env.CHECKPOINT_HOME = join(root, "product");
  const { WorkspaceSaver } = createRequire(__filename)(join(DIST, "langgraph.cjs"));
  const ours = new WorkspaceSaver({ folder, files: false });
  const sqlite = loadSqliteSaver().fromConnString(join(root, "sqlite.db"));
  const contenders = [contender(ours), contender(sqlite)];
  const random = randomNumbers(8);
  const messages: BaseMessage[] = [];

  for (let step = 0; step < STEPS; step++) {
    const content = sourceText(random, MESSAGE_BYTES);
    const message = new (step % 2 ? AIMessage : HumanMessage)({ id: `message-${step}`, content });
    messages.push(message);
    const versions = { messages: step + 1 };
    const checkpoint = {
      ...emptyCheckpoint(),
      channel_values: { messages },
      channel_versions: versions,
      versions_seen: { chat: { messages: step } },
    };
    for (const each of step % 2 ? contenders : contenders.toReversed()) {
      const { saver, times } = each;
      if (step > 0)
        times.putWrites.push(
          await time(() => saver.putWrites(each.config, [["messages", [message]]], `task-${step}`)),
        );
      times.put.push(
        await time(
          async () =>
            (each.config = await saver.put(
              each.config,
              checkpoint,
              { source: "loop", step, parents: {} },
              versions,
            )),
        ),
      );
      if (step % 40 !== 19) continue;
      // Our first read also brings the catalog up to date with the steps since the last one.
      for (const reads of [times.getTuple, times["getTuple again"]])
        reads.push(await time(() => saver.getTuple(LATEST)));
    }
  }
  for (const { saver } of contenders) {
    const read = (await saver.getTuple(LATEST))!.checkpoint.channel_values.messages as BaseMessage[];
    assert.deepEqual(
      read.map(({ content }) => content),
      messages.map(({ content }) => content),
    );
  }
  await ours.close();
  sqlite.db.close();

  const rows = (["put", "putWrites", "getTuple", "getTuple again"] as const).map((call) => {
    const [our, their] = contenders.map(({ times }) => median(times[call])) as [number, number];
    return [`${call}, median`, `${our.toFixed(2)} ms`, `${their.toFixed(2)} ms`, ratio(our / their)];
  });
  const [our, their] = [
    sizeOnDisk(nodeFileSystem, join(root, "product")),
    fs.statSync(join(root, "sqlite.db")).size,
  ];
  rows.push(["Size", bytes(our), bytes(their), `1/${(their / our).toFixed(0)}`]);
  printTable(`A conversation of ${STEPS} messages of ${MESSAGE_BYTES} bytes, without files`, [
    ["", "Checkpoint", "SQLite saver", "Ratio"],
    ...rows,
  ]);
}
