import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { assertNoTrace } from "../support/store-bytes";
import { lines } from "../travel/agents";

const PLACES = [".env", "conf/.env", "conf/deep/key", "moved"];
const TEMPLATE = lines(20);
const index = fc.nat(20);
const action = fc.oneof(
  fc.record({ kind: fc.constantFrom("edit", "edit", "other", "type", "undo", "prune", "forget") }),
  fc.record({ kind: fc.constantFrom("move", "move-and-edit", "restore", "delete"), index }),
);

type Action = { kind: string; index?: number };

async function play(session: Session, actions: Action[]) {
  const versions: string[] = [];
  /** What "other" holds in each checkpoint. */
  const saved = new Map<string, string>();
  const place = () => PLACES.find((path) => session.exists(path))!;
  const edit = (path: string) => {
    versions.push(`${lines(20)}SECRET-${versions.length}\n`);
    session.write({ [path]: versions.at(-1)! });
  };
  const save = async (client = session.client) => {
    saved.set((await client.call("save", { type: "step" })).checkpoint.id, session.read("other"));
  };
  /** The names that it had before a purge are not followed after it, so it then stays where it is. */
  let wasForgotten = false;
  const forget = async () => {
    await session.call("forget", { what: { kind: "path", path: place() } });
    wasForgotten = true;
    assertNoTrace(session.env.CHECKPOINT_HOME, ["SECRET", ...versions]);
  };

  session.write({ ".env.example": TEMPLATE, ".env": TEMPLATE });
  await save();
  edit(".env");
  await save();
  for (const [step, { kind, index = 0 }] of actions.entries()) {
    const ids = [...saved.keys()];
    const [ref, to] = [ids[index % ids.length]!, PLACES[index % PLACES.length]!];
    if (kind === "edit") edit(place());
    else if (kind === "other") session.write({ other: `${step}` });
    else if (kind.startsWith("move") && !wasForgotten && to !== place()) {
      const from = place();
      session.write({ [to]: session.read(from) });
      fs.rmSync(session.path(from));
      if (kind === "move-and-edit") edit(to);
    } else if (kind === "type")
      await save(
        session.connect({
          unsaved: () => Promise.resolve([{ path: place(), text: `SECRET typed ${step}` }]),
        }),
      );
    else if (kind === "restore")
      await session.call("restore", { ref, paths: wasForgotten ? ["other"] : undefined });
    else if (kind === "undo" && !wasForgotten && (await session.call("overview")).undo)
      await session.call("undo").catch((error) => assert.equal(error.code, "CONFLICT"));
    else if (kind === "delete" && ref !== ids.at(-1) && saved.delete(ref))
      await session.call("delete", { ref });
    else if (kind === "prune") await session.call("prune");
    else if (kind === "forget") await forget();
    await save();
  }
  await forget();
  await session.restart();
  await save();
  await session.client.close();
  assertNoTrace(session.env.CHECKPOINT_HOME, ["SECRET", ...versions]);
  assert.deepEqual([(await session.call("verify")).problems, session.notices], [[], []]);
  for (const [ref, text] of saved) {
    for (const [path, expected] of Object.entries({ other: text, ".env.example": TEMPLATE })) {
      const { bytes } = await session.call("read", { side: { kind: "checkpoint", ref }, path });
      assert.equal(Buffer.from(bytes).toString(), expected);
    }
  }
}

describe("forgetting, after random edits, moves, restores and prunes", () => {
  it("leaves no version or hash of the file, and every other file whole", async function () {
    const options = propertyOptions(6);
    this.timeout(options.numRuns * 20_000);
    await fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 4, maxLength: 12 }), async (actions) => {
        const session = new Session({ other: "start" });
        await play(session, actions).finally(() => session.end());
      }),
      options,
    );
  });
});
