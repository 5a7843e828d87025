import assert from "node:assert/strict";
import manifest from "../../package.json";
import { TOOL_FOR, forAgent } from "../../src/agents/tools/remedies";
import { TOOLS } from "../../src/agents/tools/table";
import { CheckpointError, explain, warning } from "../../src/model/errors";
import { advise, entryFor } from "../../src/model/remedy";
import { BUTTONS, inEditorWords, problemText } from "../../src/model/wording/remedy-buttons";
import { parseArguments } from "../../src/vscode/commands/arguments";
import { useEngine } from "../support/engine";
import { EVERY_REMEDY } from "../support/remedies";

const { commands, menus, views, configuration } = manifest.contributes;

describe("a remedy", () => {
  const open = useEngine();

  it("is a button whose command and arguments exist, or a setting, or plain words", () => {
    const declared = [
      ...commands.map(({ command }) => command),
      ...views.checkpoint.map(({ id }) => `${id}.focus`),
    ];
    const settings = [configuration].flat().flatMap(({ properties }) => Object.keys(properties));
    for (const remedy of EVERY_REMEDY) {
      assert.doesNotMatch(inEditorWords([remedy]), /`|--|checkpoint /, remedy.kind);
      const entry = entryFor(BUTTONS, remedy);
      if (typeof entry === "string") continue;
      if ("setting" in entry) assert.ok(settings.includes(`checkpoint.${entry.setting}`), entry.setting);
      else {
        const id = `checkpoint.${entry.command}`;
        assert.ok(declared.includes(id), id);
        parseArguments(entry.given);
        const isHidden = menus.commandPalette.some(({ command, when }) => command === id && when === "false");
        assert.ok(entry.name ?? !isHidden, `${id} is not in the Command Palette, so it needs a name.`);
      }
    }
  });

  it("is a tool that exists, or is left to the user, and never tells an agent how to approve", () => {
    const known = [...TOOLS.map(({ name }) => name), "user", "approval"];
    for (const remedy of EVERY_REMEDY) {
      assert.ok(known.includes(entryFor(TOOL_FOR, remedy).split(" ")[0]), remedy.kind);
      assert.doesNotMatch(forAgent([remedy]), /gate (approve|reject)/);
    }
    assert.equal(
      forAgent(advise`Run ${{ kind: "repair" }}.`),
      "This is for the user to do, so ask them: Run `checkpoint verify --repair`.",
    );
  });

  it("is a command in `hint` and in a warning's `message`, and data beside them", () => {
    const advice = advise`Run ${{ kind: "push", remote: "usb" }}.`;
    const json = JSON.parse(JSON.stringify(new CheckpointError("REMOTE_LOST", "It is empty.", advice)));
    assert.equal(json.hint, "Run `checkpoint push usb`.");
    assert.deepEqual(CheckpointError.fromJSON(json).advice, ["Run ", { kind: "push", remote: "usb" }, "."]);
    const warned = warning("REMOTE_LOST", "It is empty.", advice);
    assert.equal(warned.message, "It is empty. Run `checkpoint push usb`.");
    assert.deepEqual([json, warned].map(problemText), Array(2).fill('It is empty. Run "Checkpoint: Push".'));
  });

  it("falls back to the hint when a later version wrote it", () => {
    const stored = { message: "It broke.", hint: "Mend it.", advice: [{ kind: "later" }] };
    assert.equal(explain(stored as never), "It broke. Mend it.");
  });

  it("is still data after a failed save has been stored and read back", async () => {
    const session = open({ a: "a", b: "b" });
    await session.call("setConfig", { key: "maxFiles", value: "1" });
    await assert.rejects(session.save(), { code: "FOLDER_REFUSED" });
    await session.restart();
    const { saveFailure, warnings } = await session.call("overview");
    for (const problem of [saveFailure, warnings.find(({ code }) => code === "SAVE_FAILED")])
      assert.match(problemText(problem), /raise the limit with the setting checkpoint\.maxFiles\.$/);
  });
});
