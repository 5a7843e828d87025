import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { useEngine } from "../support/engine";
import { lines } from "../travel/agents";
import { addRemote, directoryRemote } from "./machines";

const COMMON = { ".gitignore": "node_modules\n", ".editorconfig": "root = true\n", LICENSE: lines(30) };
const appOf = (name: string) => ({
  ...COMMON,
  "README.md": `# app\nIt is a ${name}.\n`,
  "package.json": `{\n  "name": "${name}",\n  "private": true\n}\n`,
  "src/index.ts": `import "./${name}";\n`,
  [`src/${name}.ts`]: lines(40).replaceAll("\n", ` of the ${name}\n`),
  [`docs/${name}.md`]: name,
});
const SHOP = appOf("shop");

describe("two folders on one remote", () => {
  const open = useEngine();

  async function meet(theirs: Record<string, string>, ours: Record<string, string>, query = "") {
    const [first, second] = [open(theirs), open(ours)];
    for (const machine of [first, second]) await addRemote(machine, directoryRemote(first) + query);
    await first.save();
    await first.call("push");
    return { first, second };
  }

  for (const query of ["", "?project=app"])
    it(`do not mix unrelated projects at ${query || "the default place"}, unless told that they are one`, async () => {
      const { first, second } = await meet(SHOP, appOf("blog"), query);
      await second.save();
      for (const call of ["push", "pull", "probeRemote"] as const)
        await assert.rejects(second.call(call), { code: "REMOTE_UNRELATED", hint: /\?project=NAME/ });
      assert.equal((await second.call("remotes"))[0].failure.code, "REMOTE_UNRELATED");
      assert.deepEqual(
        [(await first.call("pull")).added, (await second.call("list", { all: true })).length],
        [[], 1],
      );

      assert.equal((await second.call("changeRemote", { name: "origin", sameProject: true })).failure, null);
      assert.equal((await second.call("push")).pushed.length, 1);
      assert.equal((await first.call("pull")).added.length, 1);
    });

  it("do not mix because one pulled before it had a history", async () => {
    const { second } = await meet(SHOP, appOf("blog"));
    await second.call("pull");
    await second.save();
    await assert.rejects(second.call("push"), { code: "REMOTE_UNRELATED" });
  });

  it("are taken at their word, with a warning, when they name their project and have too few files to judge by", async () => {
    const { second } = await meet({ a: "a" }, { b: "b" }, "?project=app");
    await second.save();
    assert.deepEqual(
      (await second.call("push")).warnings.map(({ code }) => code),
      ["REMOTE_UNRELATED"],
    );
  });

  const everyFile = (change: (text: string) => string) =>
    Object.fromEntries(Object.entries(SHOP).map(([path, text]) => [path, change(text)]));
  const COPIES = {
    "the same files": SHOP,
    "CRLF and a BOM": everyFile((text) => `\ufeff${text.replaceAll("\n", "\r\n")}`),
    "every file edited": everyFile((text) => `${text}\nand more`),
    "many more files": {
      ...SHOP,
      ...Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`new/${at}`, `${at}`])),
    },
    "no files": {},
  };
  for (const [how, files] of Object.entries(COPIES))
    it(`meet without a word when one is a copy with ${how}`, async () => {
      const { second } = await meet(SHOP, files);
      await second.save();
      await second.call("probeRemote");
      const [pushed, pulled] = [await second.call("push"), await second.call("pull")];
      assert.deepEqual(
        [pushed.pushed.length, pulled.added.length, pushed.warnings, pulled.warnings],
        [1, 1, [], []],
      );
    });

  it("meet when they are at one git commit, whatever their files", async () => {
    const [first, second] = [open(), open()];
    const git = (...args: string[]) => execFileSync("git", args, { cwd: first.folder, env: first.env });
    git("init", "-q");
    git("commit", "-qm", "first", "--allow-empty");
    git("clone", "-q", ".", second.folder);
    first.write(SHOP);
    second.write(appOf("blog"));
    for (const machine of [first, second]) {
      await addRemote(machine, directoryRemote(first));
      await machine.save();
      assert.equal((await machine.call("push")).pushed.length, 1);
    }
  });
});
