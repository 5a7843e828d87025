import assert from "node:assert/strict";
import type { Checkpoint } from "../../src/model/checkpoint";
import type { Outcome } from "../../src/model/results";
import { emptySessionState } from "../../src/model/session-state";
import { clip } from "../../src/model/wording";
import { parseArguments } from "../../src/vscode/commands/arguments";
import { actorName } from "../../src/vscode/history/actor-text";
import { summarize } from "../../src/vscode/history/checkpoint-text";
import { plainText } from "../../src/vscode/ui/plain-text";
import { describeDone, describePreview } from "../../src/vscode/writes/write-text";

function stateIn(phase: string, title: string | null = null) {
  const state = emptySessionState();
  return { ...state, workflow: { ...state.workflow, phase, step: title && { index: 2, total: 5, title } } };
}

function plan(name: string, more: Partial<Outcome>) {
  const state = stateIn("Testing");
  const nothing = {
    operation: "restore",
    source: { id: "chk_1", shortId: "chk_1", label: null },
    marked: [],
    changes: [],
    ignored: [],
    skipped: [],
    warnings: [],
    unsaved: [],
    stateBefore: state,
    stateAfter: state,
  };
  return { folder: { name }, outcome: { ...nothing, ...more } as Outcome };
}

describe("a row's text", () => {
  const now = new Date().toISOString();
  const counts = { added: 2, modified: 0, deleted: 0, renamed: 0 };
  const summary = (facts: Partial<Checkpoint>) =>
    summarize({ createdAt: now, counts, fileCount: 2, parent: "p", ...facts } as Checkpoint).split(" · ");

  it("counts a baseline's files, which are no changes", () => {
    assert.deepEqual([summary({}).at(-1), summary({ parent: null }).at(-1)], ["2 changes", "2 files"]);
  });

  it("marks what was imported, and does not call its user you", () => {
    assert.deepEqual([summary({ arrivedAt: now })[0], summary({}).length], ["imported", 2]);
    assert.deepEqual(
      [actorName({ kind: "user" }), actorName({ kind: "user", elsewhere: true })],
      ["you", "the sender"],
    );
  });
});

describe("the text around a restore", () => {
  const changes: Outcome["changes"] = [
    { path: "a", kind: "modified" },
    { path: "b", kind: "deleted" },
  ];

  it("puts warnings first, and the paths that a user would miss before ignored ones", () => {
    const ignored = [..."pqrs"].map((path) => ({ path, reason: "ignored" as const }));
    const preview = plan("shop", {
      changes,
      stateAfter: stateIn("Planning"),
      warnings: [{ code: "GIT_MOVED", message: "HEAD has moved." }],
      unsaved: [{ path: "a", expected: "typed", text: null }],
      skipped: [...ignored, { path: "z", reason: "blocked" }],
    });
    assert.deepEqual(describePreview([preview], { leads: [], notes: [] }).split(/\n+/), [
      "⚠ HEAD has moved.",
      "Files: 1 changed, 1 removed (a, b)",
      "Phase: Testing → Planning",
      "Unsaved text: replaced in 1 editor; Undo brings it back",
      "Left alone: z (something is in the way), p (ignored), q (ignored) and 2 more",
      "A safety checkpoint is saved first, so you can undo this.",
    ]);
  });

  it("names the parts of the session that change", () => {
    const stateAfter = { ...stateIn("Planning"), channels: { budget: 1 } };
    assert.match(
      describePreview([plan("shop", { stateAfter })], { leads: [], notes: [] }),
      /^Phase: Testing → Planning\nContext: different channels$/m,
    );
  });

  it("names a revert's files, inferred ones first, and lists what others changed", () => {
    const actor = { kind: "agent", agent: "claude", session: "s", turn: "t", inferred: true } as const;
    const preview = plan("shop", {
      changes: [...changes, { path: "c", from: "d", kind: "renamed", actor }],
      marked: ["a"],
      skipped: [{ path: "pulled", reason: "other-actor", detail: "git changed it" }],
    });
    assert.deepEqual(describePreview([preview], { leads: [], notes: [], listsFiles: true }).split(/\n+/), [
      "Rename d → c (inferred: no tool named it)",
      "Change a (gets conflict markers)",
      "Remove b",
      "Others' changes, left as they are: pulled (git changed it)",
      "A safety checkpoint is saved first, so you can undo this.",
    ]);
  });

  it("says before anything else that a folder holds another project", () => {
    const plans = [
      plan("web", { warnings: [{ code: "GIT_MOVED", message: "HEAD has moved." }] }),
      plan("api", { warnings: [{ code: "FOLDER_REPLACED", message: "Another project." }] }),
    ];
    assert.deepEqual(describePreview(plans, { leads: ["Lead."], notes: [] }).split(/\n+/, 3), [
      "⚠ api: Another project.",
      "Lead.",
      "⚠ web: HEAD has moved.",
    ]);
  });

  it("reports each folder, and what to continue with", () => {
    const written = [plan("web", { changes, stateAfter: stateIn("Build", "Add the form") }), plan("api", {})];
    assert.equal(
      describeDone("Restored", written),
      "Restored: 1 changed, 1 removed in web; no files changed in api. " +
        "Phase: Build, step 2 of 5. Continue with: Add the form.",
    );
  });
});

describe("a user's text", () => {
  it("cannot become a link or an icon, and reads the same", () => {
    const typed = "[click](command:workbench.action.quit) $(bug) f(x)";
    assert.doesNotMatch(plainText(typed), /\]\(|\$\(/);
    assert.equal(plainText(typed).replaceAll("\u200b", ""), typed);
  });

  it("is shortened to one line without splitting a character", () => {
    assert.equal(clip("a\n 😀😀😀", 6), "a 😀…");
  });
});

describe("a command's arguments", () => {
  it("are a tree row's target, never its label", () => {
    assert.deepEqual(parseArguments({ label: "Row", target: { ref: "a" } }), { ref: "a" });
  });

  it("are none when a menu has no row to give", () => {
    assert.deepEqual(parseArguments({ preserveFocus: false }), {});
  });

  for (const [given, message] of [
    ["latest", /must be an object/],
    [{ lable: "x" }, /no argument "lable"/],
    [{ confirm: "false" }, /"confirm" must be a boolean/],
    [{ only: "file" }, /"files" or "context"/],
  ] as const) {
    it(`may not be ${JSON.stringify(given)}`, () => {
      assert.throws(() => parseArguments(given), { code: "INVALID_INPUT", message });
    });
  }
});
