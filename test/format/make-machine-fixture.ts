// How test/fixtures/machine-1 was made: `npx tsx test/format/make-machine-fixture.ts CHECKOUT`, where CHECKOUT is the
// first release (commit 4dd88c4) with its packages installed. Only that code touches the disk. The fixture never changes.
import * as fs from "node:fs";
import { join, resolve } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { FIXTURES, plain } from "./make-fixture";

async function main(checkout: string) {
  const load = (name: string) => import(resolve(checkout, `test/support/disk/${name}.ts`));
  const [{ Machine }, { SimulatedDisk }, { intercept }, { snapshotOn }] = await Promise.all(
    ["machine", "simulated-disk", "intercept", "files"].map(load),
  );
  // A simulated disk has the same paths everywhere, and the journal names the side folder by its path.
  const disk = new SimulatedDisk();
  const home = new Machine(disk);
  home.write({ "./": "", "../home/": "" });
  const unchanged = Object.fromEntries([1, 2, 3, 4, 5].map((count) => [`src/${count}`, `file ${count}`]));
  const first = await home.save({ ...unchanged, a: "a, first", b: "b, first", theirs: "0" });
  await home.call("setConfig", { key: "maxFileSize", value: "5MB" });
  await home.call("setConfig", { key: "auto.settle", value: "20s" });

  await home.call("fork", { name: "idea" });
  await home.save({ idea: "an idea" });
  await home.call("switchThread", { name: "main" });

  const side = Object.assign(home.on(disk), { folder: join(home.root, "side") });
  await home.call("fork", { name: "side", into: side.folder });
  const step = async (count: number) => {
    side.write({ theirs: String(count) });
    const context = { agent: { session: "agent", prompt: `Prompt ${count}` }, channels: { count } };
    return (await side.call("save", { type: "step", label: `Step ${count}`, context })).checkpoint.id;
  };
  await step(1);
  await step(2);
  await home.call("merge", { name: "side" });
  const deleted = await step(3);
  await step(4);
  await side.call("delete", { ref: deleted });
  side.write({ unsaved: "not saved there" });

  const json = (value) => ({ type: "json", bytes: Buffer.from(JSON.stringify(value)) });
  const graph = { thread: "chat", namespace: "" };
  for (const count of [1, 2])
    await home.call("putGraphStep", {
      ...graph,
      id: `${count}`,
      parent: count > 1 ? `${count - 1}` : null,
      body: json({ v: 4, id: `${count}` }),
      metadata: json({ step: count }),
      values: [["messages", json(Array(count).fill("Hello"))]],
      nodes: [["talk", `${count}`]],
      label: "Step",
      needsParent: count > 1,
      files: true,
    });
  const writes = [{ index: -3, channel: "__interrupt__", value: json("Go on?") }];
  await home.call("putGraphWrites", { ...graph, id: "2", task: "task", taskPath: "", writes });

  await home.call("requestGate", { text: "Ship it?" });
  await home.save({ a: "a, second", b: "b, second" });
  home.write({ b: "b, never saved" });

  // The restore is killed once it has written one of its two files.
  const beforeRestore = home.snapshot();
  let killed;
  const { fs: watched } = intercept(disk, ({ name, path }, proceed) => {
    const result = proceed();
    if (name === "rename" && /project\/[ab]$/.test(path)) killed ??= home.on(disk.copy());
    return result;
  });
  await home.on(watched).call("restore", { ref: first, paths: ["a", "b"] });
  // Its lock names this host and process, which mean nothing where the tests run.
  const locks = join(killed.storePath, "locks");
  for (const name of killed.fs.readdir(locks)) killed.fs.unlink(join(locks, name));

  const answers = [];
  const questions = { threads: {}, gate: {}, graphSteps: {}, graphStep: graph };
  for (const [name, input] of Object.entries(questions))
    answers.push([name, input, plain(await killed.call(name, input))]);
  const expected = {
    ids: (await killed.call("list", { all: true })).map(({ id }) => id),
    answers,
    acknowledged: [...home.acknowledged],
    beforeRestore,
    afterRestore: home.snapshot(),
  };
  const directory = join(FIXTURES, "machine-1");
  const files = JSON.stringify(snapshotOn(killed.fs, killed.root));
  fs.mkdirSync(directory, { recursive: true });
  fs.writeFileSync(join(directory, "files.json.br"), brotliCompressSync(files));
  fs.writeFileSync(join(directory, "expected.json"), `${JSON.stringify(expected)}\n`);
}

void main(process.argv[2]);
