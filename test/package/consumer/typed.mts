// Checked as a module and as CommonJS. The expected errors prove that no type has become `any`.
import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { CheckpointError, openWorkspace, type ErrorCode, type Outcome } from "session-checkpoints";
import { WorkspaceSaver } from "session-checkpoints/langgraph";

export async function rewind(folder: string): Promise<Outcome | ErrorCode> {
  const workspace = await openWorkspace(folder, { store: "memory" });
  const { checkpoint } = await workspace.save({ label: "Start", onProgress: ({ done }) => done + 1 });
  // @ts-expect-error An id is text.
  checkpoint.id.toFixed();
  // @ts-expect-error The option is `dryRun`.
  await workspace.restore(checkpoint.id, { dryrun: true });

  const checkpointer = new WorkspaceSaver({ folder, files: false });
  // @ts-expect-error There is no such store.
  new WorkspaceSaver({ store: "cloud" });
  new StateGraph(Annotation.Root({ count: Annotation<number>() }))
    .addNode("add", ({ count }) => ({ count: count + 1 }))
    .addEdge(START, "add")
    .compile({ checkpointer });
  try {
    return await checkpointer.restoreFiles({ configurable: { thread_id: "one" } });
  } catch (error) {
    if (error instanceof CheckpointError) return error.code;
    throw error;
  }
}
