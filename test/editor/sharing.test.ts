import assert from "node:assert/strict";
import { join } from "node:path";
import { describeUncheckpointed, hidePasswords } from "../../src/model/wording/sharing";
import { parseRemoteUrl } from "../../src/remotes/remote-url";
import { checksRunHere } from "../../src/vscode/history/own-checks";
import { readTypedUrl } from "../../src/vscode/sharing/typed-url";
import { useEngine, type Session } from "../support/engine";

describe("sharing in the front ends", () => {
  const open = useEngine();

  it("suggests no command that came from elsewhere", async () => {
    const [here, there] = [open({ a: "1" }), open({ a: "1" })];
    const file = join(here.env.HOME, "work.checkpoint");
    const check = async (session: Session, command: string) => {
      const startedAt = Date.now() + 1000;
      const { run } = await session.call("commandStarted", {
        command,
        directory: session.folder,
        startedAt,
        check: true,
      });
      await session.call("commandEnded", { run, exitCode: 0, endedAt: startedAt + 1 });
    };
    const carry = async (from: Session, to: Session) => {
      await from.call("exportBundle", { file });
      await to.call("importBundle", { file });
    };
    const suggested = async (session: Session) => [
      ...new Set((await checksRunHere(session.client)).map(({ command }) => command)),
    ];
    await check(here, "mine");
    await here.call("save", { label: "Shared" });
    await carry(here, there);
    await there.call("restore", { ref: "Shared", stage: "apply" });
    assert.deepEqual(await suggested(there), []);
    await check(there, "theirs");
    await carry(there, here);
    assert.deepEqual(await suggested(here), ["mine"]);
  });

  it("says what no checkpoint holds", async () => {
    const session = open({ a: "1" });
    const unsaved = async () => describeUncheckpointed(await session.call("status"));
    await session.call("save", {
      context: { agent: { name: "a", tasks: [{ title: "t" }] }, channels: { z: 1, a: 2 } },
    });
    assert.equal(await unsaved(), null);
    await session.call("decide", { text: "Use tabs" });
    session.write({ a: "2" });
    assert.equal(await unsaved(), "1 changed file and the latest session state");
  });

  it("takes the password out of a typed URL, and leaves one that the engine accepts", () => {
    for (const [typed, url, password] of [
      [" postgres://me:p%40ss@db/x?project=a ", "postgres://me@db/x?project=a", "p@ss"],
      ["postgres://me@db/x?password=a+b&sslrootcert=/a+b", "postgres://me@db/x?sslrootcert=%2Fa%2Bb", "a+b"],
      ["redis://:100%@cache", "redis://cache", "100%"],
      ["rediss://me:pw@cache/2?project=a", "rediss://cache/2?project=a&user=me", "pw"],
      ["/mnt/my #1 disk", "file:///mnt/my%20%231%20disk", undefined],
    ]) {
      const read = readTypedUrl(typed);
      assert.deepEqual([parseRemoteUrl(read.url).url, read.password], [parseRemoteUrl(url).url, password]);
    }
  });

  it("hides a password in a quoted word", () => {
    assert.equal(hidePasswords("Unknown 'redis://:a/b@c@host'."), "Unknown 'redis://:***@host'.");
    assert.equal(hidePasswords("Unknown 'x?password=abc'."), "Unknown 'x?password=***'.");
  });
});
