import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { type Session, useEngine } from "../support/engine";
import { everythingAt, exported, WAYS } from "./machines";

const git = ({ folder, env }: Session, words: string) =>
  execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...words.split(" ")], {
    cwd: folder,
    env,
  });
const move = (session: Session, from: string, to: string) =>
  fs.renameSync(session.path(from), session.path(to));

/** Whether an export has the text. An agent's comparisons must agree. */
async function leaves(session: Session, text = "HUSH") {
  const isExported = everythingAt(await exported(session)).includes(text);
  let isShown = false;
  for (const { id: ref } of await session.call("list", { all: true })) {
    const sides = { from: { kind: "parent", ref }, to: { kind: "checkpoint", ref } } as const;
    const { bytes } = await session.call("patch", { ...sides, byAgent: true });
    isShown ||= Buffer.from(bytes).includes(text);
  }
  assert.equal(isShown, isExported, "an agent and an export");
  return isExported;
}

describe("a file that was private", () => {
  const open = useEngine();

  for (const isDeleted of [false, true])
    it(`stays so when a restore removes its rule${isDeleted ? " and brings it back" : ""}, until git tracks it`, async () => {
      const laptop = open({ "db.yml": "HUSH" });
      git(laptop, "init -q");
      await laptop.save("one");
      if (isDeleted) laptop.remove("db.yml");
      laptop.write({ ".gitignore": "db.yml" });
      await laptop.save("two");
      await laptop.call("restore", { ref: "one" });
      assert.equal(await leaves(laptop), false);
      laptop.write({ "db.yml": "HUSH again" });
      await laptop.save("three");
      await laptop.restart();
      assert.equal(await leaves(laptop), false);
      assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, ["db.yml"]);
      git(laptop, "add db.yml");
      assert.equal(await leaves(laptop), true);
    });

  it("leaves once it is included after being held back", async () => {
    const laptop = open({ "db.yml": "HUSH" });
    await laptop.save("one");
    laptop.write({ ".gitignore": "db.yml" });
    await laptop.save("two");
    await laptop.call("restore", { ref: "one" });
    await laptop.call("include", { paths: ["db.yml"] });
    await laptop.save("three");
    assert.equal(await leaves(laptop), true);
  });

  for (const [removed, isSent] of [
    ["priv", false],
    ["priv/.gitignore", true],
  ] as const)
    it(`in a folder that ignored itself ${isSent ? "leaves" : "stays"} once ${removed} is removed`, async () => {
      const laptop = open({ "priv/n.txt": "HUSH" });
      await laptop.save();
      laptop.write({ "priv/.gitignore": "*" });
      await laptop.save();
      assert.equal(await leaves(laptop), false);
      fs.rmSync(laptop.path(removed), { recursive: true });
      await laptop.save();
      assert.equal(await leaves(laptop), isSent);
    });

  it("leaves only in the versions that git holds, if it is named like a secret", async () => {
    const laptop = open({ ".npmrc": "TOKEN=HUSH" });
    git(laptop, "init -q");
    await laptop.save();
    laptop.write({ ".npmrc": "registry=PACKED" });
    await laptop.save();
    for (const words of ["add -A", "commit -qm one", "gc -q"]) git(laptop, words);
    laptop.write({ ".npmrc": "registry=STAGED" });
    git(laptop, "add -A");
    await laptop.save();
    assert.deepEqual(
      [await leaves(laptop), await leaves(laptop, "PACKED"), await leaves(laptop, "STAGED")],
      [false, true, true],
    );
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, [".npmrc"]);
  });

  for (const [from, to] of [
    ["conf.yml", "conf.local.yml"],
    ["conf.yml", "mine"],
    ["conf.yml", "local/conf.yml"],
    [".env", "renamed"],
    ["draft", ".env"],
  ])
    it(`stays so under both names when ${from} becomes ${to}`, async () => {
      const laptop = open({ [from]: "HUSH", ".gitignore": "*.local.yml\nmine\nlocal/", "local/x": "x" });
      await laptop.save();
      move(laptop, from, to);
      assert.equal(await leaves(laptop), false);
      await laptop.save();
      if (to === "conf.local.yml") laptop.write({ [to]: "edited" });
      assert.equal(await leaves(laptop), false);
    });

  it("does not hold back its example, a trivial file or the source of a build", async () => {
    const laptop = open({ ".env.example": "KEY=", ".env": "KEY=", "auth.json": "{}\n", "a.json": "{}\n" });
    laptop.write({ "a.key": "", empty: "", "src/logo": "picture", "dist/logo": "picture", "b.key": "HUSH" });
    await laptop.save();
    laptop.write({ ".gitignore": "dist", "b.key.example": "HUSH" });
    await laptop.save();
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, [
      ".env",
      "a.key",
      "auth.json",
      "b.key",
      "b.key.example",
      "dist/logo",
    ]);
  });

  it("does not confirm a sender's guess by holding it back", async () => {
    const [laptop, sender] = [open({ ".env": "PIN=1234" }), open({ guess: "PIN=1234" })];
    await Promise.all([laptop.save(), sender.save()]);
    await WAYS["a bundle"](sender, laptop);
    assert.deepEqual((await laptop.call("previewExport")).ignoredPaths, [".env"]);
  });

  it("is not deleted under its new name by work that comes back", async () => {
    const [laptop, desktop] = [open({ ".env": "HUSH", a: "a" }), open()];
    await laptop.save();
    move(laptop, ".env", "renamed");
    await laptop.save();
    await WAYS["a bundle"](laptop, desktop);
    await desktop.call("restore", { ref: "latest" });
    desktop.write({ b: "b" });
    await desktop.save();
    await WAYS["a bundle"](desktop, laptop);
    for (const [name, input] of [
      ["merge", { name: "main@import" }],
      ["restore", { ref: "main@import" }],
    ] as const) {
      await laptop.call(name, input);
      assert.deepEqual([laptop.read("renamed"), laptop.read("b")], ["HUSH", "b"]);
    }
  });
});
