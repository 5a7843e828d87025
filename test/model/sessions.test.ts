import assert from "node:assert/strict";
import fc from "fast-check";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { settle } from "../workspace/scanning";
import { Checker } from "./checker";
import { RULES, SIZE_LIMIT, type Item } from "./folder";
import { stepsOf } from "./step";
import { User } from "./user";
import { anyWorkflowStep, gatedPhases, openPlayers, WORKFLOW_CASES, workflowOpening } from "./workflow/steps";

const step = stepsOf<{ user: User; checker: Checker }>();

// Few names and texts, so that steps often meet at one path.
const name = fc.constantFrom("a", "a", "b", "b", "data", "data", "x.log", "x.log", "node_modules");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const directory = fc.constantFrom("", "", "", "a/", "data/");
const index = fc.nat(50);
const mode = fc.constantFrom(0o755, 0o700, 0o750);
const text = fc.constantFrom("one", "two", "six", "longer", "\0binary", "x".repeat(SIZE_LIMIT + 1));
const file = (content: string): Item => ({ kind: "file", mode: 0o644, text: content });

function onExisting(user: User, which: number, act: (path: string) => void) {
  const existing = user.pick(which);
  if (existing) act(existing);
}

const create = step(8, "create", [path, text], ({ user }, at, content) => user.put(at, file(content)));
const anyStep = fc.oneof(
  create,
  step(7, "edit", [index, text], ({ user }, which, content) => user.edit(which, content)),
  step(3, "edit what was written, and undo", [index, text], ({ user, checker }, which, content) => {
    user.edit(which, content, checker.lastWritten);
    return checker.reverse("undo");
  }),
  step(3, "delete", [index], ({ user }, which) => onExisting(user, which, (at) => user.remove(at))),
  step(3, "rename", [index, path], ({ user }, which, to) =>
    onExisting(user, which, (at) => user.rename(at, to)),
  ),
  step(2, "chmod", [index, mode], ({ user }, which, bits) =>
    onExisting(user, which, (at) => user.chmod(at, bits)),
  ),
  step(2, "link", [path, name], ({ user }, at, target) => user.put(at, { kind: "link", text: target })),
  step(2, "folder", [path, mode], ({ user }, at, bits) => user.put(at, { kind: "directory", mode: bits })),
  step(1, "repository", [directory], ({ user }, at) => user.put(`${at}.git/description`, file("git's own"))),
  step(5, "rules", [directory, fc.constantFrom("", ...Object.keys(RULES))], ({ user }, at, rules) =>
    rules ? user.put(`${at}.gitignore`, file(rules)) : user.remove(`${at}.gitignore`),
  ),
  step(4, "save", [], ({ checker }) => checker.save()),
  step(1, "phase", [fc.constantFrom("Planning", "Testing")], ({ checker }, phase) => checker.save(phase)),
  step(5, "restore", [index], ({ checker }, which) => checker.restore(which, undefined)),
  step(
    3,
    "restore part",
    [index, fc.oneof(fc.constantFrom("files", "context"), index)],
    ({ checker }, which, part) => checker.restore(which, part),
  ),
  step(4, "undo", [], ({ checker }) => checker.reverse("undo")),
  step(2, "restore, undo and redo", [index], async ({ checker }, which) => {
    await checker.restore(which, undefined);
    for (const way of ["undo", "redo"] as const) {
      checker.assertFolder();
      await checker.reverse(way);
    }
  }),
  step(3, "redo", [], ({ checker }) => checker.reverse("redo")),
  step(
    2,
    "prune",
    [fc.constantFrom("1", "4", "off"), fc.constantFrom("1KB", "off")],
    ({ checker }, count, size) => checker.prune(count, size),
  ),
  step(1, "restart", [], ({ checker }) => checker.session.restart()),
  // Only files that have been still for a moment are known by their stamps.
  step(1, "pause", [], () => settle()),
);

describe("a model of saving, restoring and undoing", () => {
  it("agrees with the real folder after every step of random sessions", async function () {
    this.timeout(0);
    const met = new Set<string>();
    const opening = fc.array(create.arbitrary, { maxLength: 6, size: "max" });
    const steps = fc.array(anyStep, { maxLength: 60, size: "max" });
    const property = fc.asyncProperty(opening, steps, async (first, rest) => {
      const session = new Session();
      try {
        await session.call("setConfig", { key: "maxFileSize", value: `${SIZE_LIMIT}B` });
        const checker = new Checker(session, met);
        const user = new User(session, checker);
        for (const each of first) each.run({ user, checker });
        await checker.save();
        for (const each of rest) {
          await each.run({ user, checker });
          checker.assertFolder();
        }
        assert.deepEqual(session.notices, []);
      } finally {
        await session.end();
      }
    });
    await fc.assert(property, { ...propertyOptions(25), includeErrorInReport: true });

    const cases = [
      "undo",
      "redo",
      "undo after later edits",
      "conflict",
      "ignored",
      "held-back",
      "too-large",
      "prune",
    ];
    assert.deepEqual(
      cases.filter((each) => !met.has(each)),
      [],
      "the sessions never met these cases",
    );
  });
});

describe("a model of phases, gates, task files and what a person said", () => {
  it("agrees with the session state after every action of random sessions", async function () {
    this.timeout(0);
    const met = new Set<string>();
    const steps = fc.array(anyWorkflowStep, { maxLength: 44, size: "max" });
    const property = fc.asyncProperty(gatedPhases, workflowOpening, steps, async (gated, first, rest) => {
      const session = new Session();
      try {
        const players = await openPlayers(session, gated, met);
        await first?.run(players);
        for (const each of rest) await each.run(players);
        const surprises = session.notices.filter((each) => !String(each).startsWith("Waiting for approval"));
        assert.deepEqual(surprises, []);
      } finally {
        await session.end();
      }
    });
    await fc.assert(property, {
      ...propertyOptions(35),
      unbiased: true,
      includeErrorInReport: true,
    });
    assert.deepEqual(
      WORKFLOW_CASES.filter((each) => !met.has(each)),
      [],
      "the sessions never met these cases",
    );
  });
});
