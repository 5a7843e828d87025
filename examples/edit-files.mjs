// A graph that edits files, and a rewind of both its state and those files. It needs no model.
// Run it with `node examples/edit-files.mjs`. See docs/reference/library.md.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { WorkspaceSaver } from "session-checkpoints/langgraph";

const scratch = fs.mkdtempSync(join(tmpdir(), "edit-files-"));
const folder = join(scratch, "project");
const at = (name) => join(folder, name);
const files = () =>
  Object.fromEntries(fs.readdirSync(folder).map((name) => [name, fs.readFileSync(at(name), "utf8")]));

fs.mkdirSync(folder);
fs.writeFileSync(at("notes.txt"), "Greet the user.\n");
// Only for this example. Leave it out, and the run shows in the editor's sidebar and the command line.
process.env.CHECKPOINT_HOME = join(scratch, "history");

const State = Annotation.Root({ done: Annotation({ reducer: (a, b) => a.concat(b), default: () => [] }) });
const saver = new WorkspaceSaver({ folder });
const graph = new StateGraph(State)
  .addNode("draft", () => {
    fs.writeFileSync(at("greet.js"), 'console.log("Hello");\n');
    return { done: ["draft"] };
  })
  .addNode("rewrite", () => {
    fs.writeFileSync(at("greet.js"), 'import "./shout.js";\n');
    fs.writeFileSync(at("shout.js"), 'console.log("HELLO");\n');
    fs.rmSync(at("notes.txt"));
    return { done: ["rewrite"] };
  })
  .addEdge(START, "draft")
  .addEdge("draft", "rewrite")
  .compile({ checkpointer: saver });

try {
  // With "sync", each step's files are saved before the next node starts.
  const config = { configurable: { thread_id: "greeting" }, durability: "sync" };
  console.log("After the run:", await graph.invoke({}, config), files());

  let beforeRewrite;
  for await (const step of graph.getStateHistory(config))
    if (step.next[0] === "rewrite") beforeRewrite = step;
  await saver.restoreFiles(beforeRewrite.config);
  console.log("After the rewind:", beforeRewrite.values, files());

  assert.deepEqual(files(), { "greet.js": 'console.log("Hello");\n', "notes.txt": "Greet the user.\n" });
  console.log("The rewind was exact.");
} finally {
  await saver.close();
  fs.rmSync(scratch, { recursive: true });
}
