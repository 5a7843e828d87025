// A real graph on the built saver: it writes a file, then stops to ask. Usage: SAVER FOLDER MODE THREAD...
const { writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { AIMessage, HumanMessage } = require("@langchain/core/messages");
const { Annotation, Command, interrupt, MessagesAnnotation, StateGraph } = require("@langchain/langgraph");

const [saverPath, folder, mode, ...threads] = process.argv.slice(2);
const { WorkspaceSaver } = require(saverPath);

const state = Annotation.Root({ ...MessagesAnnotation.spec, stage: Annotation(), goal: Annotation() });
const saver = new WorkspaceSaver({ folder, files: mode !== "no-files" });
const graph = new StateGraph(state)
  .addNode("plan", () => ({ messages: [new AIMessage("I will add <b>greet.js</b>.")], stage: "planned" }))
  .addNode("write", () => {
    writeFileSync(join(folder, "greet.js"), 'export const greet = () => "Hello";\n');
    const call = { id: "1", name: "write_file", args: { path: "greet.js" } };
    return { messages: [new AIMessage({ content: "Writing it.", tool_calls: [call] })], stage: "written" };
  })
  .addNode("review", () => ({ stage: interrupt("Keep it?") }))
  .addEdge("__start__", "plan")
  .addEdge("plan", "write")
  .addEdge("write", "review")
  .compile({ checkpointer: saver });

async function main() {
  for (const thread of threads) {
    const input =
      mode === "resume"
        ? new Command({ resume: "kept" })
        : { messages: [new HumanMessage("Add a greeting")], goal: "A greeting" };
    await graph.invoke(input, { configurable: { thread_id: thread }, durability: "sync" });
  }
  await saver.close();
}

void main();
