// What every backend with a server promises about passwords and outages.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createRequire } from "node:module";
import { connect, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { GuardedRemote } from "../../src/remotes/guarded-remote";
import type { RemoteAccess } from "../../src/remotes/remote";
import { parseRemoteUrl } from "../../src/remotes/remote-url";
import { CLI_PATH } from "../support/cli";
import type { TestServer } from "../support/servers";
import { all, entryOf, fails, hashOf, listedIds, newProject, objectsOf, push, useRemotes } from "./samples";

export function conformsAsServer(serverOf: () => TestServer) {
  describe("conformance of a server", () => {
    const { open, later, listen } = useRemotes();
    const access = (port = serverOf().port): RemoteAccess => ({
      url: serverOf().url(newProject()).replace(`:${serverOf().port}`, `:${port}`),
      password: serverOf().password,
    });

    /** Passes everything on, and keeps the connections that it took. */
    async function relay() {
      const sockets: Socket[] = [];
      const port = await listen((socket) => {
        const onward = connect(serverOf().port, "127.0.0.1").on("error", () => socket.destroy());
        later(() => onward.destroy());
        sockets.push(socket.on("close", () => onward.destroy()));
        socket.pipe(onward).pipe(socket);
      });
      return { port, sockets };
    }

    it("works from its own bundle", async () => {
      const where = access();
      const address = parseRemoteUrl(where.url);
      const { PostgresBackend, RedisBackend } = createRequire(CLI_PATH)(`./${address.kind}-backend.cjs`);
      const openBuilt = (given: RemoteAccess) =>
        GuardedRemote.open(given, (options) => new (PostgresBackend ?? RedisBackend)(address, options));
      const remote = await openBuilt(where);
      later(() => remote.close());
      await push(remote, entryOf(1), "a");
      assert.deepEqual(new Map(await all(remote.getObjects([hashOf("a")]))), objectsOf("a"));
      await fails(openBuilt({ ...where, password: "wrong" }), "REMOTE_DENIED");
    });

    it("denies a wrong password or none, and repeats neither", async () => {
      const error = await fails(open({ ...access(), password: "hunter2-wrong" }), "REMOTE_DENIED");
      assert.doesNotMatch(inspect(error, { showHidden: true, depth: 9 }), /hunter2/);
      await fails(open({ ...access(), password: undefined }), "REMOTE_DENIED");
    });

    it("is unavailable while killed, and has what it acknowledged once it is back", async () => {
      const where = access();
      const remote = await open(where);
      await push(remote, entryOf(1), "a");
      serverOf().pause();
      const underWay = fails(remote.putObjects(objectsOf("b")), "REMOTE_UNAVAILABLE");
      await serverOf().kill();
      try {
        await underWay;
        await fails(listedIds(remote), "REMOTE_UNAVAILABLE");
        await fails(open(where), "REMOTE_UNAVAILABLE", /ECONNREFUSED/);
      } finally {
        await serverOf().restart();
      }
      assert.deepEqual(await listedIds(remote), [entryOf(1).id]);
      assert.deepEqual(new Map(await all(remote.getObjects([hashOf("a")]))), objectsOf("a"));
    });

    it("gives up on a server that falls silent, and can be closed without it", async () => {
      const [impatient, patient] = [await open({ ...access(), timeoutMs: 1500 }), await open(access())];
      serverOf().pause();
      later(() => serverOf().resume());
      const waiting = fails(listedIds(patient), "CANCELLED");
      await Promise.all([
        fails(impatient.putObjects(objectsOf("a")), "REMOTE_UNAVAILABLE", /has not answered/),
        fails(open({ ...access(), timeoutMs: 100 }), "REMOTE_UNAVAILABLE", /has not answered/),
      ]);
      await patient.close();
      await waiting;
    });

    it("connects again only when it is next used, and hangs up when it is closed", async () => {
      const { port, sockets } = await relay();
      const remote = await open(access(port));
      const before = sockets.length;
      for (const socket of sockets) socket.resetAndDestroy();
      await sleep(400);
      assert.equal(sockets.length, before);
      await push(remote, entryOf(1), "a");
      const hangUps = sockets
        .filter((socket) => !socket.destroyed)
        .map((socket) => new Promise((resolve) => socket.once("close", resolve)));
      assert.equal(hangUps.length, 1);
      await remote.close();
      await Promise.all(hangUps);
    });

    it("hangs up when it is cancelled while connecting", async () => {
      const cancelling = new AbortController();
      let hungUp: Promise<unknown> | undefined;
      const port = await listen((socket) => {
        hungUp = Promise.race([once(socket.resume(), "end"), once(socket, "close")]).catch(() => "reset");
        cancelling.abort();
      });
      await fails(open({ ...access(port), signal: cancelling.signal, timeoutMs: 3_600_000 }), "CANCELLED");
      await hungUp;
    });

    it("is unavailable when something else has the port", async () => {
      const port = await listen((socket) =>
        socket.once("data", () => socket.end("HTTP/1.1 400 Bad Request\r\n\r\n")),
      );
      await fails(open(access(port)), "REMOTE_UNAVAILABLE");
    });
  });
}
