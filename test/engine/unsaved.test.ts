import assert from "node:assert/strict";
import type { UnsavedText } from "../../src/model/checkpoint";
import { summarizeOutcome } from "../../src/model/wording/outcome-summary";
import { warningCodes } from "../hazards/steps";
import { useEngine } from "../support/engine";

const FOLDER = { kind: "folder" } as const;
const at = (ref: string) => ({ kind: "checkpoint", ref }) as const;
const untitled = (text: string, path = "Untitled-1") => ({ path, text, untitled: true });

describe("unsaved text as a version", () => {
  const open = useEngine();

  /** A folder with an editor, which carries out what each write asks of it. */
  function withEditor(files: Record<string, string>) {
    const session = open(files);
    const editor = {
      session,
      texts: [] as UnsavedText[],
      shown: () => Object.fromEntries(editor.texts.map(({ path, text }) => [path, text])),
      async write(name: "restore" | "undo" | "redo", input = {}) {
        const outcome = await session.call(name, { ...input, restoreUnsaved: true });
        for (const { expected, text, ...document } of outcome.unsaved) {
          assert.equal(editor.shown()[document.path] ?? null, expected);
          editor.texts = editor.texts.filter(({ path }) => path !== document.path);
          if (text !== null) editor.texts.push({ ...document, text });
        }
        return outcome;
      },
    };
    session.client = session.connect({ unsaved: async () => editor.texts });
    return editor;
  }

  async function setAside(disk: string, text: string, more = {}) {
    const editor = withEditor({ a: disk });
    await editor.session.save("A");
    editor.texts = [{ path: "a", text, ...more }];
    await editor.write("restore", { ref: "A" });
    assert.deepEqual(editor.texts, []);
    return editor;
  }

  describe("an undo", () => {
    it("merges what was set aside with what was typed since, whatever the byte order mark", async () => {
      const editor = await setAside("\ufeff1\n2\n3\n", "1\nprecious\n3\n");
      editor.texts = [{ path: "a", text: "typed\n2\n3\n" }];
      assert.deepEqual(warningCodes(await editor.write("undo")), []);
      assert.deepEqual(editor.shown(), { a: "typed\nprecious\n3\n" });
    });

    it("merges it with what was saved since", async () => {
      const editor = await setAside("1\n2\n3\n", "precious\n2\n3\n");
      editor.session.write({ a: "1\n2\nsaved\n" });
      await editor.write("undo");
      assert.deepEqual(editor.shown(), { a: "precious\n2\nsaved\n" });
    });

    it("warns when they clash, and keeps what was typed for a redo", async () => {
      const editor = await setAside("1\n", "precious\n");
      editor.texts = [{ path: "a", text: "typed\n" }];
      assert.deepEqual(warningCodes(await editor.write("undo")), ["UNSAVED_REPLACED"]);
      assert.deepEqual(editor.shown(), { a: "precious\n" });
      await editor.write("redo");
      assert.deepEqual(editor.shown(), { a: "typed\n" });
    });

    it("never merges a notebook into broken JSON", async () => {
      const more = { notebookType: "jupyter-notebook" };
      // Each side adds the first item of the list, so together they lack a comma.
      const editor = await setAside("[\n\n]\n", "[\n1\n\n]\n", more);
      editor.texts = [{ path: "a", text: "[\n\n2\n]\n", ...more }];
      assert.deepEqual(warningCodes(await editor.write("undo")), ["UNSAVED_REPLACED"]);
    });

    it("carries a file's change into what was typed over it, or says that it cannot", async () => {
      for (const [typed, shown, warnings] of [
        ["1\n2\ntyped\n", "later\n2\ntyped\n", []],
        ["typed\n2\n3\n", "typed\n2\n3\n", ["UNSAVED_LEFT"]],
      ] as const) {
        const editor = withEditor({ a: "1\n2\n3\n" });
        await editor.session.save("A");
        editor.session.write({ a: "later\n2\n3\n" });
        await editor.write("restore", { ref: "A" });
        editor.texts = [{ path: "a", text: typed }];
        const outcome = await editor.write("undo");
        assert.deepEqual(warningCodes(outcome), warnings);
        assert.deepEqual(editor.shown(), { a: shown });
        assert.equal(JSON.stringify(summarizeOutcome(outcome)).includes("comes back"), typed !== shown);
      }
    });

    it("without an editor says where the text that was set aside is", async () => {
      const editor = await setAside("1\n", "precious\n");
      editor.texts = [{ path: "a", text: "typed\n" }];
      const undone = await editor.session.call("undo", {});
      assert.deepEqual([warningCodes(undone), undone.unsaved], [["UNSAVED_LEFT"], []]);
    });
  });

  it("never replaces an untitled document, in a restore or in a redo", async () => {
    const editor = withEditor({ a: "" });
    editor.texts = [untitled("old"), untitled("second", "Untitled-2")];
    await editor.session.save("A");
    editor.texts = [untitled("unrelated")];
    const both = { "Untitled-1": "unrelated", "Untitled-1 (restored)": "old", "Untitled-2": "second" };
    await editor.write("restore", { ref: "A" });
    assert.deepEqual(editor.shown(), both);
    await editor.write("undo");
    editor.texts.push(untitled("new", "Untitled-2"));
    await editor.write("redo");
    assert.deepEqual(editor.shown(), { ...both, "Untitled-2": "new", "Untitled-2 (restored)": "second" });
    assert.deepEqual((await editor.write("restore", { ref: "A" })).unsaved, []);
  });

  it("is compared with the other side's unsaved text, or else with its file", async () => {
    const editor = withEditor({ a: "disk\n", same: "disk\n", saved: "disk\n" });
    const { session } = editor;
    editor.texts = [
      { path: "same", text: "typed\n" },
      { path: "saved", text: "typed\n" },
      untitled("note\n"),
    ];
    await session.save("A");
    session.write({ saved: "typed\n" });
    editor.texts = [
      { path: "a", text: "typed\n" },
      { path: "same", text: "typed\n" },
    ];
    await session.save("B");

    for (const to of [FOLDER, at("B")]) {
      const sides = { from: at("A"), to };
      const { changes } = await session.call("compare", { ...sides, withUnsaved: "all" });
      assert.deepEqual(
        changes.map(({ path, kind, unsaved }) => [path, kind, unsaved]),
        [
          ["saved", "modified", undefined],
          ["Untitled-1", "deleted", "untitled"],
          ["a", "modified", "file"],
        ],
      );
      const counts = await session.call("countLines", { ...sides, files: changes });
      assert.deepEqual(
        counts.map(({ added, removed }) => [added, removed]),
        [
          [1, 1],
          [0, 1],
          [1, 1],
        ],
      );
      const diff = await session.call("diffFile", { ...sides, path: "a", unsaved: "file" });
      assert.deepEqual(diff.content === "text" && [diff.before.lines, diff.after.lines], [
        ["disk\n"],
        ["typed\n"],
      ]);
      assert.equal((await session.call("compare", sides)).changes.length, 1);
    }
  });

  it("of a private file or an untitled document is shown only to the editor, and none to an agent", async () => {
    const editor = withEditor({ a: "", id_rsa: "", ".gitignore": "ignored\n", ignored: "" });
    await editor.session.save("A");
    editor.texts = [
      { path: "a", text: "public" },
      { path: "id_rsa", text: "secret" },
      { path: "ignored", text: "secret" },
      untitled("secret"),
    ];
    await editor.session.save("B");
    for (const to of [FOLDER, at("B")]) {
      const input = { from: at("A"), to };
      const shown = await editor.session.call("patch", { ...input, withUnsaved: "public" });
      assert.deepEqual(
        shown.changes.map(({ path }) => path),
        ["a"],
      );
      assert.deepEqual(
        shown.skipped.map(({ path }) => path),
        ["Untitled-1", "id_rsa"],
      );
      assert.match(shown.unsavedPatch, /^\+public$/m);
      assert.doesNotMatch(Buffer.from(shown.bytes) + shown.unsavedPatch, /secret/);
      const toAgent = await editor.session.call("compare", { ...input, withUnsaved: "all", byAgent: true });
      assert.deepEqual([toAgent.changes, toAgent.skipped], [[], []]);
    }
  });

  it("is in a file's history once for each text, through a rename, until the file is forgotten", async () => {
    const editor = withEditor({ old: "disk\n" });
    const { session } = editor;
    await session.save("A");
    editor.texts = [{ path: "old", text: "first" }];
    await session.save("B");
    editor.texts.push(untitled("other"));
    await session.save("C");
    session.remove("old");
    session.write({ new: "disk\n" });
    editor.texts = [{ path: "new", text: "second" }];
    await session.save("D");
    editor.texts = [];

    const listed = async (more = {}) =>
      (await session.call("fileHistory", { path: "new", withUnsaved: true, ...more })).map(
        ({ checkpoint, change }) =>
          `${checkpoint.label} ${change.path} ${change.unsaved ? "unsaved" : change.kind}`,
      );
    assert.deepEqual(await listed(), ["D new unsaved", "D new renamed", "B old unsaved", "A old added"]);
    assert.deepEqual(await listed({ limit: 1 }), ["D new unsaved"]);
    assert.deepEqual(await listed({ withUnsaved: false }), ["D new renamed", "A old added"]);
    await editor.write("restore", { ref: "B", paths: ["new"], formerPath: "old" });
    assert.deepEqual(editor.shown(), { new: "first" });

    editor.texts = [];
    await session.call("forget", { what: { kind: "path", path: "new" } });
    assert.deepEqual(
      (await listed()).filter((line) => line.endsWith("unsaved")),
      [],
    );
  });
});
