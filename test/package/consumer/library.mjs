import { CheckpointError, openWorkspace } from "session-checkpoints";

const workspace = await openWorkspace(process.argv[2]);
await workspace.restore("First");
await workspace.show("nope").catch((error) => console.log(error instanceof CheckpointError && error.code));
await workspace.close();
