import assert from "node:assert/strict";
import { invoke } from "./tool-calls";
import { Folder, save, useWindow } from "./window";

describe("language-model tools with several folders", () => {
  useWindow();

  it("work on the folder that is named, and never guess", async () => {
    const both = [Folder.at(0), Folder.at(1)];
    for (const folder of both) folder.write({ "a.txt": "one" });
    await save("Both, for a tool");
    for (const folder of both) folder.write({ "a.txt": "two" });
    const ref = "Both, for a tool";
    await assert.rejects(invoke("restore", { ref }), /Set folder to one of: .*project, .*second/);
    await invoke("restore", { ref, folder: "second" });
    assert.deepEqual(
      both.map((folder) => folder.read("a.txt")),
      ["two", "one"],
    );
  });
});
