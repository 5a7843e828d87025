import assert from "node:assert/strict";
import { applyPlan, planConnect, planDisconnect } from "../../src/agents/connect";
import { useEngine } from "../support/engine";

const SETTINGS = ".claude/settings.local.json";

describe("restoring across a connection", () => {
  const open = useEngine();

  it("warns when Claude Code's hooks would go or come back, and for no other change to their file", async () => {
    const session = open({ a: "0" });
    const place = { folder: session.folder, environment: session.env };
    const warningsFor = async (ref: string) =>
      (await session.call("restore", { ref, stage: "preview" })).warnings
        .map(({ message }) => message)
        .join();
    await session.call("save", { label: "No file" });
    session.write({ [SETTINGS]: '{ "model": "one" }' });
    await session.call("save", { label: "No hooks" });
    applyPlan(place, planConnect(place, "claude"));
    await session.call("save", { label: "Connected" });
    session.write({ [SETTINGS]: session.read(SETTINGS).replace('"one"', '"two"') });

    for (const ref of ["No file", "No hooks"])
      assert.match(await warningsFor(ref), /takes Checkpoint's hooks out.*checkpoint connect claude/);
    assert.equal(await warningsFor("Connected"), "");
    applyPlan(place, planDisconnect(place, "claude"));
    assert.match(await warningsFor("Connected"), /puts Checkpoint's hooks back/);
    assert.equal(await warningsFor("No hooks"), "");
  });
});
