import assert from "node:assert/strict";
import { useEngine, type Session } from "../support/engine";
import { assertRestores, assertVerifies, isTemporary, type Snapshot } from "./aftermath";
import { changeToSecond, FIRST } from "./project";
import { ANY_CHANGE, killAt, killWhen, moments, stepsOf, succeed } from "./running";

const WRITES = {
  restore: { args: ["restore", "first"], reverse: "undo", from: "second", to: "first" },
  undo: { args: ["undo"], reverse: "redo", from: "first", to: "second" },
} as const;

async function assertInterrupted(session: Session, kind: string) {
  const { interrupted, warnings } = await session.call("status");
  assert.equal(interrupted?.kind, kind);
  assert.ok(warnings.some(({ code }) => code === "INTERRUPTED"));
  const { paused, created } = await session.call("save", { type: "auto" });
  assert.deepEqual({ paused, created }, { paused: true, created: false });
  await assertVerifies(session);
}

async function assertSettled(session: Session, expected: Snapshot, why?: string) {
  assert.deepEqual(session.snapshot(), expected, why);
  const { interrupted, warnings } = await session.call("status");
  assert.deepEqual({ interrupted, warnings }, { interrupted: null, warnings: [] }, why);
  assert.equal((await session.call("save", { type: "auto" })).paused, undefined);
}

function assertEachFileIsOldOrNew(now: Snapshot, versions: Snapshot[]) {
  for (const [path, state] of Object.entries(now)) {
    if (isTemporary(path) || state.startsWith("directory")) continue;
    assert.ok(
      versions.some((version) => version[path] === state),
      `${path} is neither old nor new`,
    );
  }
}

describe("a write to the folder that is killed", function () {
  this.timeout(540_000);
  const open = useEngine();

  /** The second version is never saved, so only a safety checkpoint can bring it back. */
  async function prepare(kind: keyof typeof WRITES) {
    const session = open(FIRST);
    await session.save("first");
    const first = session.snapshot();
    changeToSecond(session);
    const second = session.snapshot();
    if (kind === "undo") await session.call("restore", { ref: "first" });
    return { session, first, second };
  }

  for (const kind of ["restore", "undo"] as const) {
    const { args, reverse, from, to } = WRITES[kind];
    const waysOut = [
      { call: "continueRestore", input: {}, gives: to },
      { call: reverse, input: {}, gives: from },
      { call: "restore", input: { ref: "first" }, gives: "first" },
    ] as const;

    it(`can be finished, reversed or replaced, wherever in ${kind} it died`, async () => {
      const steps = await stepsOf((await prepare(kind)).session, [...args]);
      const [intent, completion] = steps.flatMap((step, at) =>
        /^write .*\/journal$/.test(step) ? at + 1 : [],
      );
      const seen = { temporaryFiles: 0, mixedFolders: 0 };
      const during = [...moments(9, intent + 1, completion - 1), completion];
      for (const [index, nth] of [intent, ...during, completion + 1].entries()) {
        const { session, ...versions } = await prepare(kind);
        const step = `step ${nth}, ${await killAt(session, [...args], { match: ANY_CHANGE, nth })}`;
        const left = session.snapshot();
        assertEachFileIsOldOrNew(left, Object.values(versions));

        if (during.includes(nth)) {
          const matches = (version: Snapshot) => JSON.stringify(left) === JSON.stringify(version);
          seen.mixedFolders += Number(!Object.values(versions).some(matches));
          seen.temporaryFiles += Number(Object.keys(left).some(isTemporary));
          await assertInterrupted(session, kind);
          const { call, input, gives } = waysOut[index % waysOut.length];
          await session.call(call, input);
          await assertSettled(session, versions[gives], `${call} after ${step}`);
        } else await assertSettled(session, versions[nth === intent ? from : to], step);

        const keeper = (await session.call("list", { types: ["safety", "auto"] })).at(-1).id;
        await assertRestores(session, { first: versions.first, [keeper]: versions.second });
      }
      assert.ok(seen.temporaryFiles > 0 && seen.mixedFolders > 0, JSON.stringify(seen));
    });

    it(`leaves no temporary file when ${kind} dies, and then each way out dies too`, async () => {
      const { session, ...versions } = await prepare(kind);
      for (const command of [[...args], ["restore", "--continue"], [reverse]]) {
        const nth = command[0] === reverse ? 1 : 2;
        await killAt(session, command, { match: /^write .*\.checkpoint-tmp-/, nth });
        // Files are written side by side, so each that this attempt began is there, and none of an earlier one.
        assert.equal(Object.keys(session.snapshot()).filter(isTemporary).length, nth);
      }
      await succeed(session, ["restore", "--continue"]);
      await assertSettled(session, versions[from]);
    });
  }

  it("is reported and settled by the command line, after a kill from outside", async () => {
    const paths = Array.from({ length: 1000 }, (_, index) => `d${index % 10}/${index}.txt`);
    const session = open(Object.fromEntries(paths.map((path) => [path, `first ${path}`])));
    await session.save("first");
    session.write(Object.fromEntries(paths.map((path) => [path, `second ${path}`])));
    const second = session.snapshot();
    const isRestored = (path: string) => session.read(path).startsWith("first");

    const [watched] = moments(1, 10, 99);
    await killWhen(session, ["restore", "first"], () => isRestored(`d0/${watched * 10}.txt`));
    assert.deepEqual([paths.some(isRestored), paths.every(isRestored)], [true, false]);
    assert.equal((await succeed(session, ["status"])).warnings[0].code, "INTERRUPTED");
    await assertInterrupted(session, "restore");
    await succeed(session, ["undo"]);
    await assertSettled(session, second);
  });
});
