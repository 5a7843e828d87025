// Bundles and remotes that no honest sender would make, with every checksum right.
import { withChecksum } from "../../src/engine/sharing/remote-format";
import { SENT_FORMAT } from "../../src/engine/sharing/sent-checkpoint";
import { emptyThreadState } from "../../src/model/session-state";
import { openRemote } from "../../src/remotes/open-remote";
import { writeBundle } from "../../src/store/objects/bundle-file";
import { hashOf } from "../../src/store/encoding/hashing";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { encodeBlock, type StoredObject } from "../../src/store/packs/block";
import { writeState } from "../../src/store/objects/state-objects";
import { encodeTree } from "../../src/store/encoding/tree-codec";

export const idOf = (name: string) => `chk_${hashOf(name).slice(0, 32)}`;

export class Forgery {
  readonly objects = new Map<string, StoredObject>();
  readonly documents: string[] = [];
  readonly state = writeState(
    { reader: undefined, put: (bytes) => this.put(bytes) },
    emptyThreadState(),
    null,
  );

  put(content: string | Buffer, hash = hashOf(content)) {
    this.objects.set(hash, { encoding: { form: "whole" }, bytes: Buffer.from(content) });
    return hash;
  }

  json(value: unknown) {
    return this.put(JSON.stringify(value));
  }

  file(content: string, facts = {}) {
    return { kind: "file", mode: 0o644, size: Buffer.byteLength(content), hash: this.put(content), ...facts };
  }

  directory(entries: object, facts = {}) {
    const fileCount = Object.values(entries).reduce((sum, entry) => sum + (entry.fileCount ?? 1), 0);
    const hash = this.put(encodeTree(new Map(Object.entries(entries))));
    return { kind: "directory", mode: 0o755, hash, fileCount, skippedCount: 0, ...facts };
  }

  checkpoint(name: string, entries: object = { a: this.file("a") }, facts = {}) {
    const document = {
      ...{ format: SENT_FORMAT, revision: "0".repeat(16), id: idOf(name), type: "user", label: name },
      ...{ createdAt: "2020-01-01T00:00:00.000Z", thread: "main", parent: null, source: null, pinned: false },
      ...{ git: { branch: null, head: null }, tree: this.directory(entries).hash, state: this.state },
      ...{ unsaved: null, withheld: null, extras: { prompts: false, ignored: false }, ...facts },
    };
    this.documents.push(JSON.stringify(document));
  }

  async writeBundle(path: string, fs = nodeFileSystem) {
    const list = this.json(this.documents.map((document) => this.put(document)));
    await writeBundle(fs, path, ({ blocks }) => {
      for (const object of this.objects) blocks.addPlain(new Map([object]));
      return Promise.resolve(list);
    });
    return path;
  }

  async writeRemote(url: string) {
    const remote = await openRemote({ url });
    await remote.putObjects(
      new Map([...this.objects].map((object) => [object[0], encodeBlock(new Map([object]))])),
    );
    const entries = this.documents.map((document) => ({
      id: JSON.parse(document).id,
      revision: "0".repeat(16),
      document: withChecksum(document),
    }));
    await remote.publish(entries, []);
    await remote.close();
  }
}
