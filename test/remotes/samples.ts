// Values and checks that the tests of every backend share.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { CheckpointError, type ErrorCode } from "../../src/model/errors";
import { openRemote } from "../../src/remotes/open-remote";
import type { Remote, RemoteAccess, RemoteEntry } from "../../src/remotes/remote";

export function hashOf(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

export function objectsOf(...contents: (string | Buffer)[]): Map<string, Buffer> {
  return new Map(contents.map((content) => [hashOf(content), Buffer.from(content)]));
}

export function entryOf(number: number, fields: object = {}): RemoteEntry {
  const id = `chk_${number.toString(16).padStart(32, "0")}`;
  const document = JSON.stringify({ id, ...fields });
  return { id, revision: hashOf(document).slice(0, 16), document };
}

/** Puts an object for each of `contents`, and lists an entry that needs them. */
export async function push(remote: Remote, entry: RemoteEntry, ...contents: string[]) {
  await remote.putObjects(objectsOf(...contents));
  await remote.publish([entry], contents.map(hashOf));
}

export async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found: Item[] = [];
  for await (const item of items) found.push(item);
  return found;
}

export async function listedIds(remote: Remote): Promise<string[]> {
  return (await all(remote.list())).map(({ id }) => id).sort();
}

export async function fails(
  call: Promise<unknown>,
  code: ErrorCode,
  message = /./,
): Promise<CheckpointError> {
  const error = await call.then(
    () => assert.fail(`Expected ${code}.`),
    (thrown: unknown) => thrown,
  );
  assert.ok(error instanceof CheckpointError, inspect(error));
  assert.equal(error.code, code, error.message);
  assert.match(error.message, message);
  return error;
}

let projects = 0;

export function newProject(): string {
  return `test-${++projects}`;
}

/** Call once in a `describe`. Whatever its functions make is gone after each test. */
export function useRemotes() {
  const cleanUps: (() => unknown)[] = [];
  afterEach(async () => {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
  });
  const later = (cleanUp: () => unknown) => void cleanUps.push(cleanUp);
  return {
    later,
    async open(access: RemoteAccess) {
      const remote = await openRemote(access);
      later(() => remote.close());
      return remote;
    },
    makeFolder() {
      const folder = mkdtempSync(join(tmpdir(), "chk-remote-"));
      later(() => rmSync(folder, { recursive: true }));
      return folder;
    },
    /** A listener on loopback that stands in for a server which misbehaves. It gives the port. */
    async listen(onConnection: (socket: Socket) => void) {
      const server = createServer((socket) => {
        later(() => socket.destroy());
        onConnection(socket.on("error", () => socket.destroy()));
      });
      later(() => server.close());
      await once(server.listen(0, "127.0.0.1"), "listening");
      return (server.address() as AddressInfo).port;
    },
  };
}
