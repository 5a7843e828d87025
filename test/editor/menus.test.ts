import assert from "node:assert/strict";
import manifest from "../../package.json";

const { commands, menus } = manifest.contributes;

describe("the manifest's menus", () => {
  it("name only declared commands", () => {
    const declared = new Set(commands.map(({ command }) => command));
    const named = Object.values(menus).flatMap((entries: { command?: string; group?: string }[]) =>
      entries.flatMap(({ command }) => command ?? []),
    );
    assert.deepEqual(
      named.filter((command) => !declared.has(command)),
      [],
    );
  });

  it("offer few commands in a folder that has only its baseline", () => {
    const holdsAtFirst = /^checkpoint\.state != noFolder( && isWorkspaceTrusted)?$/;
    const waiting = menus.commandPalette.filter(({ when }) => !holdsAtFirst.test(when));
    const offered = commands.filter(({ command }) => !waiting.some((each) => each.command === command));
    assert.deepEqual(
      offered.slice(0, 3).map(({ title }) => title),
      ["Save", "Restore", "Undo Restore"],
    );
    assert.ok(offered.length <= 15, `${offered.length} are offered.`);
  });

  it("put Undo This Turn first on a turn's row", () => {
    const inline = menus["view/item/context"]
      .filter(({ when, group }) => group.startsWith("inline") && when.includes("turn"))
      .toSorted((a, b) => a.group.localeCompare(b.group));
    assert.deepEqual(
      inline.map(({ command }) => command),
      ["checkpoint.undoTurn", "checkpoint.rewind"],
    );
  });
});
