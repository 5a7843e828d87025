// A small store with every kind of file and record, which a test can damage and put back again and again.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { Activity } from "../../src/model/activity";
import type { CheckpointDetails } from "../../src/model/results";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { Store } from "../../src/store/store";
import type { Session } from "../support/engine";
import { noise } from "../support/seeded";

/** Nothing here loses power, and syncing would take most of the time. */
const UNSYNCED = { ...nodeFileSystem, sync() {}, syncDirectory() {} };

export type StoreFiles = Record<string, Buffer | undefined>;

export interface Saved {
  details: CheckpointDetails;
  snapshot: Record<string, string>;
}

const NOTES = "a line of the notes\n".repeat(20);

export class Specimen {
  readonly saved: Saved[] = [];
  readonly files: StoreFiles = {};
  store: string;

  private constructor(readonly session: Session) {}

  static async make(session: Session) {
    const specimen = new Specimen(session);
    await specimen.fill();
    await session.client.close();
    for (const name of fs.readdirSync(specimen.store, { recursive: true, encoding: "utf8" }).sort()) {
      const path = join(specimen.store, name);
      if (fs.statSync(path).isFile()) specimen.files[name] = fs.readFileSync(path);
    }
    for (const name of ["ledger", "checkpoints.db", "stat-cache", "packs/00000001.index"]) {
      assert.ok(specimen.files[name], `the store has no ${name}`);
    }
    return specimen;
  }

  /** A new engine on the store with these files changed, in a folder that shares nothing with its history. */
  async reset(changed: StoreFiles) {
    const { session, store } = this;
    await session.restart(UNSYNCED);
    fs.rmSync(store, { recursive: true });
    fs.mkdirSync(join(store, "locks"), { recursive: true });
    for (const [name, bytes] of Object.entries({ ...this.files, ...changed })) {
      fs.mkdirSync(dirname(join(store, name)), { recursive: true });
      if (bytes) fs.writeFileSync(join(store, name), bytes);
    }
    session.remove(...fs.readdirSync(session.folder));
    session.write({ "unsaved work.txt": "in no checkpoint" });
  }

  /** Makes the folder as the first checkpoint has it. */
  writeFirst() {
    this.session.write({
      ".gitignore": "*.log\n",
      "notes.md": NOTES,
      "src/deep/code.ts": "export {};\n",
      "src/random.bin": noise(400, "first"),
      link: { link: "notes.md" },
    });
  }

  private async fill() {
    const { session } = this;
    const unsaved = async () => [{ path: "notes.md", text: "typed" }];
    session.client = session.connect({ fs: UNSYNCED, unsaved });
    await session.call("setConfig", { key: "include", value: "absent" });
    this.store = await session.storePath();
    this.writeFirst();
    await this.save("first", { workflow: { phase: "Planning", decisions: ["Keep it small"] } });
    session.write({ "notes.md": `${NOTES}second\n`, "large.bin": Buffer.alloc(1_100_000, "large") });
    const agent = { name: "agent", prompt: "Do it", tasks: [{ title: "A task", status: "pending" }] };
    await this.save("second", { agent, workflow: { step: { index: 1, total: 2 } }, channels: { tries: 3 } });
    await this.ageStore();
    session.remove("large.bin");
    session.write({ "notes.md": `${NOTES}second\nthird\n`, "src/random.bin": noise(400, "third") });
    await this.save("third");
    await this.save("unchanged");
    session.write({ ".gitignore": "*.log\nprivate\n", private: "held back" });
    await session.call("restore", { ref: "first" });
    await session.call("list");
  }

  private async save(label: string, context?: object) {
    const { checkpoint } = await this.session.call("save", { label, context });
    const details = await this.session.call("show", { ref: checkpoint.id });
    this.saved.push({ details, snapshot: this.session.snapshot() });
  }

  /** Enough blocks and records that the store writes an index and a ledger. */
  private async ageStore() {
    const store = new Store({ fs: UNSYNCED, path: this.store, exists: true, onNotice: assert.fail });
    await store.transact(new Activity(), ({ objects, commit }) => {
      for (let index = 0; index < 64; index++) {
        objects.put(Buffer.from(`filler ${index}`));
        objects.flush();
        if (index % 2) commit([]);
      }
    });
    store.packs.rest();
  }
}
