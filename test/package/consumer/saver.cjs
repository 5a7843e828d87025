const { Annotation, START, StateGraph } = require("@langchain/langgraph");
const { WorkspaceSaver } = require("session-checkpoints/langgraph");

const config = { configurable: { thread_id: "one" } };
const graph = new StateGraph(Annotation.Root({ count: Annotation() }))
  .addNode("add", ({ count }) => ({ count: count + 1 }))
  .addEdge(START, "add")
  .compile({ checkpointer: new WorkspaceSaver({ store: "memory" }) });

graph.invoke({ count: 1 }, config).then(async () => console.log((await graph.getState(config)).values.count));
