import assert from "node:assert/strict";
import fc from "fast-check";
import { useEngine, type Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { damages, outcomes, spoil } from "./damage";
import { Specimen, type Saved, type StoreFiles } from "./specimen";

const REFUSALS = ["STORE_DAMAGED", "STORE_MISSING", "STORE_TOO_NEW", "UNKNOWN_REF"];

function unlessRefused<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error) => (REFUSALS.includes(error.code) ? undefined : Promise.reject(error)));
}

/** True if its details can be shown. */
async function assertReadsRight(session: Session, { details, snapshot }: Saved) {
  const shown = await unlessRefused(session.call("show", { ref: details.id }));
  if (shown && !shown.damaged) assert.deepEqual(shown, details);
  for (const [path, state] of Object.entries(snapshot).filter(([, state]) => state.startsWith("file"))) {
    const read = await unlessRefused(
      session.call("read", { side: { kind: "checkpoint", ref: details.id }, path }),
    );
    if (read) assert.ok(state.replace(/^file \d+ /, "") === Buffer.from(read.bytes).toString("latin1"), path);
  }
  return shown !== undefined;
}

/** True if it restores exactly. Otherwise it must have written nothing. */
async function restores(
  session: Session,
  { details, snapshot }: Pick<Saved, "snapshot"> & { details: { id: string } },
) {
  const before = session.snapshot();
  const outcome = await unlessRefused(session.call("restore", { ref: details.id }));
  assert.deepEqual(session.snapshot(), outcome ? snapshot : before);
  return outcome !== undefined;
}

/** The folder holds bytes that the store had before, so the save meets whatever is damaged. */
async function assertSavesWhole(specimen: Specimen) {
  const { session } = specimen;
  specimen.writeFirst();
  const [details, snapshot] = [await session.save("after the damage"), session.snapshot()];
  await session.restart();
  session.remove("src", "notes.md", "link", "unsaved work.txt");
  assert.ok(await restores(session, { details, snapshot }), "the new checkpoint is damaged");
}

describe("fuzzing a whole store", function () {
  this.timeout(540_000);
  const open = useEngine();

  /** Gives the labels of the checkpoints that cannot be restored, or have lost their list of changes. */
  async function examine(specimen: Specimen, changed: StoreFiles) {
    const { session, saved } = specimen;
    const lost: Saved[] = [];
    for (const each of saved) {
      await specimen.reset(changed);
      const isShown = await assertReadsRight(session, each);
      if (!(await restores(session, each)) || !isShown) lost.push(each);
    }

    await specimen.reset(changed);
    const { journal } = { ...specimen.files, ...changed };
    const records = specimen.files.journal.toString().split("\x1e");
    const listed = (await session.call("list")).map(({ id }) => id);
    const { ok, damaged } = await session.call("verify");
    for (const each of saved) {
      const { id, label } = each.details;
      if (!journal.includes(`\x1e${records.find((record) => record.includes(`"id":"${id}"`))}`)) continue;
      assert.ok(listed.includes(id), `${label} is not listed`);
      assert.equal(damaged.includes(id), lost.includes(each), `whether verify names ${label}`);
      assert.ok(!ok || !lost.includes(each));
    }
    await assertSavesWhole(specimen);
    return lost.map(({ details }) => details.label);
  }

  it("names what a damaged pack or journal loses, restores the rest, and saves again", async () => {
    const specimen = await Specimen.make(open());
    const seen = outcomes("none lost", "some lost");
    const file = fc.constantFrom("packs/00000001.pack", "journal");
    const property = fc.asyncProperty(file, damages, fc.boolean(), async (name, damage, keepsSummaries) => {
      const summaries = keepsSummaries ? {} : { ledger: undefined, "checkpoints.db": undefined };
      const lost = await examine(specimen, { ...summaries, [name]: spoil(specimen.files[name], damage) });
      seen.note(lost.length > 0 ? "some lost" : "none lost");
    });
    await fc.assert(property, propertyOptions(30));
    seen.assertAllSeen();
  });

  it("loses nothing with a file that can be rebuilt", async () => {
    const specimen = await Specimen.make(open());
    const names = ["ledger", "checkpoints.db", "stat-cache", "packs/00000001.index"];
    const property = fc.asyncProperty(fc.tuple(...names.map(() => fc.option(damages))), async (all) => {
      const changed = names.map((name, at) => [
        name,
        all[at] ? spoil(specimen.files[name], all[at]) : undefined,
      ]);
      assert.deepEqual(await examine(specimen, Object.fromEntries(changed)), []);
    });
    await fc.assert(property, propertyOptions(6));
  });

  it("answers rightly or refuses when its manifest or its settings are damaged", async () => {
    const specimen = await Specimen.make(open());
    const property = fc.asyncProperty(
      fc.constantFrom("store.json", "config.json"),
      damages,
      async (name, damage) => {
        await specimen.reset({ [name]: spoil(specimen.files[name], damage) });
        await assertReadsRight(specimen.session, specimen.saved[0]);
        await restores(specimen.session, specimen.saved[0]);
      },
    );
    await fc.assert(property, propertyOptions(30));
  });

  it("loses only the checkpoint of a damaged record, even if the last adds nothing to the packs", async () => {
    const specimen = await Specimen.make(open());
    const { journal } = specimen.files;
    const upToUnchanged = journal.subarray(0, journal.indexOf("\n", journal.indexOf('"unchanged"')) + 1);
    for (const label of ["first", "second", "third"]) {
      const spoilt = Buffer.from(upToUnchanged);
      spoilt[spoilt.indexOf(`"${label}"`) + 1] ^= 1;
      const changed = { journal: spoilt, ledger: undefined, "checkpoints.db": undefined };
      assert.deepEqual(await examine(specimen, changed), [label]);
      assert.equal((await specimen.session.call("verify")).ok, false);
    }
  });
});
