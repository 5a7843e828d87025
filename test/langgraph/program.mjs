// `node program.mjs FOLDER crash|resume|answer`: one run of a graph on the built saver. It never calls `close`.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Annotation, Command, interrupt, START, StateGraph } from "@langchain/langgraph";
import { WorkspaceSaver } from "session-checkpoints/langgraph";

const [folder, mode] = process.argv.slice(2);
const config = { configurable: { thread_id: "t" }, durability: "sync" };
const saver = new WorkspaceSaver({ folder });

function run(name) {
  appendFileSync(join(folder, "ran.txt"), `${name} `);
  return { log: [name] };
}

async function dieOnceQuickIsSaved() {
  while (!(await saver.getTuple(config)).pendingWrites.some(([, channel]) => channel === "log"))
    await setTimeout(5);
  process.kill(process.pid, "SIGKILL");
}

const graph = new StateGraph(
  Annotation.Root({ log: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }) }),
)
  .addNode("first", () => run("first"))
  .addNode("quick", () => run("quick"))
  .addNode("slow", async () => (mode === "crash" ? dieOnceQuickIsSaved() : run("slow")))
  .addNode("ask", () => run(interrupt("Go on?")))
  .addEdge(START, "first")
  .addEdge("first", "quick")
  .addEdge("first", "slow")
  .addEdge(["quick", "slow"], "ask")
  .compile({ checkpointer: saver });

const inputs = { crash: {}, resume: null, answer: new Command({ resume: "yes" }) };
console.log(JSON.stringify(await graph.invoke(inputs[mode], config)));
