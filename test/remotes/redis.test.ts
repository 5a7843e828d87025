import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@redis/client";
import * as scripts from "../../src/remotes/redis/scripts";
import { MAX_DOCUMENT_BYTES, MAX_OBJECT_BYTES } from "../../src/remotes/remote";
import { startRedis, type TestServer } from "../support/servers";
import { makeCertificates } from "./certificates";
import { conforms } from "./conformance";
import { all, entryOf, fails, hashOf, listedIds, newProject, objectsOf, push, useRemotes } from "./samples";
import { conformsAsServer } from "./server-conformance";

const DAY = 86_400_000;

describe("A Redis remote", () => {
  let server: TestServer;
  before(async () => (server = await startRedis()));
  after(() => server?.stop());
  conforms((project) => ({ url: `${server.url(project)}&expiry=1d`, password: server.password }));
  conformsAsServer(() => server);

  const remotes = useRemotes();

  async function inNewProject() {
    const { port, password } = server;
    const client = await createClient({ socket: { host: "127.0.0.1", port }, password, RESP: 2 }).connect();
    remotes.later(() => client.destroy());
    const project = newProject();
    const send = <Reply>(...command: (string | number)[]) => client.sendCommand<Reply>(command.map(String));
    const stem = `checkpoint:{${project}}:`;
    return {
      project,
      stem,
      send,
      open: (query = "") => remotes.open({ url: `${server.url(project)}&${query}`, password }),
      objectKey: (content: string) => `${stem}object:${hashOf(content)}`,
      entryKey: (number: number) => `${stem}checkpoint:${entryOf(number).id}`,
      /** In days, and Infinity for a key that stays. */
      async lifeOf(key: string) {
        const left = await send<number>("PTTL", key);
        return left === -1 ? Infinity : left / DAY;
      },
    };
  }

  it("keeps every key under its prefix and in its database", async () => {
    const { project, send, open } = await inNewProject();
    const url = `redis://127.0.0.1:${server.port}/3?project=${project}&prefix=team:a`;
    await push(await remotes.open({ url, password: server.password }), entryOf(1), "a");
    assert.deepEqual(await listedIds(await open("prefix=team:a")), []);
    await send("SELECT", 3);
    assert.deepEqual(
      (await send<string[]>("KEYS", "*")).sort(),
      [`checkpoint:${entryOf(1).id}`, "format", "list", `object:${hashOf("a")}`].map(
        (name) => `team:a:{${project}}:${name}`,
      ),
    );
  });

  describe("expiry", () => {
    it("ends a checkpoint and leaves another with the objects that they share", async () => {
      const { open, send, stem, entryKey } = await inNewProject();
      const [brief, lasting] = [await open("expiry=100ms"), await open("expiry=1d")];
      await push(lasting, entryOf(2), "shared");
      await push(brief, entryOf(1), "shared", "own");
      while (await send("EXISTS", entryKey(1))) await sleep(20);
      assert.deepEqual(await listedIds(brief), [entryOf(2).id]);
      assert.deepEqual(await all(brief.getEntries([entryOf(1).id])), []);
      assert.deepEqual(await brief.missing([hashOf("shared")]), []);
      await lasting.publish([entryOf(3)], []);
      assert.deepEqual(await send("ZRANGE", `${stem}list`, 0, -1), [entryOf(2).id, entryOf(3).id]);
    });

    it("keeps objects and the list past each checkpoint and shortens nothing, in every order of pushers", async () => {
      const expiries = { "1d": 1, "30d": 30, off: Infinity };
      for (const [first, firstDays] of Object.entries(expiries)) {
        for (const [second, secondDays] of Object.entries(expiries)) {
          const { open, lifeOf, objectKey, entryKey, stem } = await inNewProject();
          const [one, other] = [await open(`expiry=${first}`), await open(`expiry=${second}`)];
          await push(one, entryOf(1), "reused", "rewritten");
          await push(one, entryOf(2), "old");
          await other.putObjects(objectsOf("rewritten", "added"));
          await other.publish([entryOf(3)], [hashOf("reused")]);
          await other.publish([entryOf(2, { label: "new" })], [hashOf("old"), hashOf("added")]);

          const expected = [
            { number: 1, days: firstDays, needs: ["reused", "rewritten"] },
            { number: 2, days: Math.max(firstDays, secondDays), needs: ["old", "added"] },
            { number: 3, days: secondDays, needs: ["reused"] },
          ];
          for (const { number, days, needs } of expected) {
            const which = `checkpoint ${number} after ${first}, then ${second}`;
            assert.equal(Math.round(await lifeOf(entryKey(number))), days, which);
            assert.ok(Math.round(await lifeOf(`${stem}list`)) >= days, which);
            for (const content of needs)
              assert.ok((await lifeOf(objectKey(content))) >= days + 1 / 24, which);
          }
          if (first !== "off" && second !== "off") assert.ok((await lifeOf(objectKey("reused"))) < 34);
        }
      }
    });

    it("lists nothing when another pusher has meanwhile outlasted what its objects were kept for", async () => {
      const { open, send, stem, entryKey } = await inNewProject();
      const remote = await open();
      await remote.publish([entryOf(1)], []);
      const { id, revision, document } = entryOf(1, { label: "new" });
      const soon = Date.now() + DAY;
      assert.equal(
        await send(
          "EVAL",
          scripts.PUT_ENTRIES,
          2,
          `${stem}list`,
          entryKey(1),
          soon,
          soon,
          id,
          revision,
          document,
        ),
        0,
      );
      assert.deepEqual(await all(remote.getEntries([id])), [entryOf(1)]);
    });

    it("has a push send again what is about to expire, and lets what was never listed go", async () => {
      const { open, send, objectKey, lifeOf } = await inNewProject();
      const remote = await open("expiry=1d");
      await remote.putObjects(objectsOf("a", "b"));
      assert.ok((await lifeOf(objectKey("b"))) < 2);
      await send("PEXPIRE", objectKey("a"), 60_000);
      assert.deepEqual(await remote.missing([hashOf("a"), hashOf("b")]), [hashOf("a")]);
    });
  });

  it("leaves out oversized and malformed keys that someone else wrote, and refuses a newer format", async () => {
    const { open, send, objectKey, entryKey, stem } = await inNewProject();
    const remote = await open();
    await push(remote, entryOf(1), "a");
    await send("SETRANGE", objectKey("a"), MAX_OBJECT_BYTES, "x");
    assert.deepEqual(await all(remote.getObjects([hashOf("a")])), []);
    await send("LPUSH", objectKey("b"), "x");
    assert.deepEqual(await all(remote.getObjects([hashOf("b")])), []);
    await send(
      "HSET",
      entryKey(1),
      "document",
      "x".repeat(MAX_DOCUMENT_BYTES + 1),
      "revision",
      "0".repeat(17),
    );
    assert.deepEqual(await all(remote.getEntries([entryOf(1).id])), []);
    assert.deepEqual(await all(remote.list()), [{ id: entryOf(1).id, revision: "0".repeat(16) }]);
    await send("SET", entryKey(1), "of the wrong type");
    await send("SET", `${stem}format`, "?");
    assert.deepEqual(await listedIds(remote), []);
    await push(remote, entryOf(1), "a", "b");
    assert.deepEqual(await all(remote.getEntries([entryOf(1).id])), [entryOf(1)]);
    assert.deepEqual(new Map(await all(remote.getObjects([hashOf("a"), hashOf("b")]))), objectsOf("a", "b"));
    await send("SET", `${stem}format`, 2);
    await fails(open(), "REMOTE_TOO_NEW");
    await fails(remote.putObjects(objectsOf("c")), "REMOTE_TOO_NEW");
  });

  it("lets a read-only user pull, and denies a push", async () => {
    const { open, send, stem } = await inNewProject();
    await push(await open(), entryOf(1), "a");
    await send(
      "ACL",
      "SETUSER",
      "reader",
      "on",
      `>${server.password}`,
      `~${stem}*`,
      "+@read",
      "+eval",
      "+select",
    );
    const reader = await open("user=reader");
    assert.deepEqual(await all(reader.getEntries(await listedIds(reader))), [entryOf(1)]);
    assert.deepEqual(new Map(await all(reader.getObjects([hashOf("a")]))), objectsOf("a"));
    await fails(reader.putObjects(objectsOf("b")), "REMOTE_DENIED");
    await fails(open("user=reader&prefix=other"), "REMOTE_DENIED");
  });

  it("says so when the server is out of memory", async () => {
    const { open, send } = await inNewProject();
    const remote = await open();
    await push(remote, entryOf(1), "a");
    await send("CONFIG", "SET", "maxmemory", 1);
    remotes.later(() => send("CONFIG", "SET", "maxmemory", 0));
    await fails(remote.putObjects(objectsOf("b")), "REMOTE_UNAVAILABLE", /maxmemory/);
    await fails(remote.publish([entryOf(2)], [hashOf("a")]), "REMOTE_UNAVAILABLE", /maxmemory/);
    assert.deepEqual(await listedIds(remote), [entryOf(1).id]);
  });

  it("hides a password that the server repeats", async () => {
    const reply = "-ERR unknown command 'AUTH', with args beginning with: 'hunter2' \x1b[2J\r\n";
    const port = await remotes.listen((socket) => socket.once("data", () => socket.write(reply)));
    const opening = remotes.open({ url: `redis://127.0.0.1:${port}`, password: "hunter2" });
    await fails(opening, "REMOTE_UNAVAILABLE", /beginning with: '\*\*\*' +\[2J\.$/);
  });

  it("speaks TLS, checks the server's certificate and shows its own", async () => {
    const { ca, otherCa, client, server: tls } = makeCertificates(remotes.makeFolder(), "client");
    const secure = await startRedis({ tls });
    remotes.later(() => secure.stop());
    const open = (query: string, host = "127.0.0.1") =>
      remotes.open({ url: `rediss://${host}:${secure.port}?${query}`, password: secure.password });
    const own = `cert=${client.cert}&key=${client.key}`;
    const remote = await open(`cacert=${ca}&${own}`);
    await push(remote, entryOf(1), "a");
    assert.deepEqual(await listedIds(remote), [entryOf(1).id]);
    await fails(open(own), "REMOTE_UNAVAILABLE", /TLS failed/);
    await fails(open(`cacert=${otherCa}&${own}`), "REMOTE_UNAVAILABLE", /TLS failed/);
    await fails(open(`cacert=${ca}&${own}`, "localhost"), "REMOTE_UNAVAILABLE", /TLS failed.*localhost/);
    await fails(open(`cacert=${ca}`), "REMOTE_UNAVAILABLE");
  });
});
