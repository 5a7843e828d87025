// How test/fixtures/version-control-1 was made: `npx tsx test/format/make-version-control-fixture.ts CHECKOUT`, where
// CHECKOUT is the first release (commit 4dd88c4) with its packages installed. The fixture never changes.
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { FIXTURES } from "./make-fixture";

async function main(checkout: string) {
  const load = (name: string) => import(resolve(checkout, `test/support/disk/${name}.ts`));
  const [{ Machine }, { SimulatedDisk }, { snapshotOn }] = await Promise.all(
    ["machine", "simulated-disk", "files"].map(load),
  );
  const machine = new Machine(new SimulatedDisk());
  /** Each save changes a file of the project, and commits in two other systems. */
  const save = async (label: string, path = "code") => {
    const commits = { [`.hg/store/${label}`]: label, ".hg/dirstate": label, "lib/.svn/wc.db": label };
    machine.write({ [path]: label, ...commits });
    await machine.call("save", { label });
  };
  machine.write({ "./": "", "../home/": "", "lib/code": "library", ".fslckout": "checkout" });
  await save("one");
  await machine.call("fork", { name: "idea" });
  await save("thought", "thought");
  await machine.call("switchThread", { name: "main" });
  await save("two");
  await save("three");
  await machine.call("exportBundle", { file: join(machine.root, "old.bundle") });
  // These leave one write to undo and one to redo.
  await machine.call("restore", { ref: "two" });
  await machine.call("restore", { ref: "one" });
  await machine.call("undo");

  const directory = join(FIXTURES, "version-control-1");
  const files = JSON.stringify(snapshotOn(machine.fs, machine.root));
  fs.mkdirSync(directory, { recursive: true });
  fs.writeFileSync(join(directory, "files.json.br"), brotliCompressSync(files));
}

void main(process.argv[2]);
