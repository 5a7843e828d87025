const { CheckpointError, openWorkspace } = require("session-checkpoints");

openWorkspace(process.argv[2]).then(async (workspace) => {
  await workspace.restore("First");
  await workspace.show("nope").catch((error) => console.log(error instanceof CheckpointError && error.code));
  await workspace.close();
});
