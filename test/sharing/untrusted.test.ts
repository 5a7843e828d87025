import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { hashOf } from "../../src/store/encoding/hashing";
import { encodePieceList, PIECE_SIZE } from "../../src/store/packs/block";
import { useEngine } from "../support/engine";
import { snapshotOf } from "../support/scratch";
import { Forgery, idOf } from "./forgery";
import { addRemote, assertWhole, directoryRemote, exported } from "./machines";

function nested(forgery: Forgery, levels: number, names: string[], leaf = {}) {
  let entries: Record<string, unknown> = leaf;
  for (let level = 0; level < levels; level++) {
    const directory = forgery.directory(entries);
    entries = Object.fromEntries(names.map((name) => [name, directory]));
  }
  return entries;
}

function pieces(forgery: Forgery, size: number, piece: string, hash = hashOf(`${size}`)) {
  const bytes = encodePieceList({ size, pieces: Array(Math.ceil(size / PIECE_SIZE)).fill(piece) });
  forgery.objects.set(hash, { encoding: { form: "pieces" }, bytes });
  return hash;
}

const named = (name: string) => (f: Forgery) =>
  f.checkpoint("bad", { dir: f.directory({ [name]: f.file("x") }) });
const withFacts = (facts: (f: Forgery) => object) => (f: Forgery) => f.checkpoint("bad", undefined, facts(f));
const stateWith = (f: Forgery, channels: unknown[]) => ({
  state: f.json({ ...JSON.parse(f.objects.get(f.state).bytes.toString()), channels }),
});
const ESCAPES = /leads out of its folder or into \.git/;

const FORGERIES: Record<string, [RegExp, (forgery: Forgery) => void]> = {
  "a name that goes up": [ESCAPES, named("..")],
  "a name with a slash": [ESCAPES, named("/etc/passwd")],
  "a name with a NUL": [ESCAPES, named("a\0b")],
  "a .git": [ESCAPES, named(".git")],
  "another spelling of .git": [ESCAPES, named(".GIT.")],
  "a skipped name that goes up": [
    ESCAPES,
    (f) => f.checkpoint("bad", { "..": { kind: "skipped", reason: "git" } }),
  ],
  "unsaved text outside the folder": [
    /not what its place/,
    withFacts((f) => ({ unsaved: f.json([{ path: "../x", text: "" }]) })),
  ],
  "contents that do not match their hash": [
    /does not match its hash/,
    (f) => f.checkpoint("bad", { a: f.file("x", { hash: f.put("y", hashOf("z")) }) }),
  ],
  "contents that are not there": [
    /lacks the contents of a/,
    (f) => f.checkpoint("bad", { a: f.file("x", { hash: hashOf("z") }) }),
  ],
  "a tree that is not there": [/lacks the object/, withFacts(() => ({ tree: hashOf("z") }))],
  "a withheld tree": [
    /lacks the object/,
    withFacts((f) => ({ tree: hashOf("z"), withheld: f.json([hashOf("z")]) })),
  ],
  "a false size": [/size of a is false/, (f) => f.checkpoint("bad", { a: f.file("x", { size: 2 }) })],
  "a false count": [
    /count of files in d is false/,
    (f) => f.checkpoint("bad", { d: f.directory({}, { fileCount: 1 }) }),
  ],
  "a link with a NUL": [
    /not a valid link/,
    (f) => f.checkpoint("bad", { a: f.file("x\0", { kind: "symlink", mode: 0o777 }) }),
  ],
  "a tree that holds itself": [
    /does not match its hash/,
    (f) => {
      const self = { ...f.directory({}), hash: hashOf("self") };
      f.put(f.objects.get(f.directory({ self }).hash).bytes, self.hash);
      f.checkpoint("bad", { self });
    },
  ],
  "a delta on itself": [
    /does not match its hash|is damaged there/,
    (f) => {
      const file = f.file("x");
      f.objects.set(file.hash, {
        encoding: { form: "delta", base: file.hash },
        bytes: Buffer.from([1, 3, 0]),
      });
      f.checkpoint("bad", { file });
    },
  ],
  "pieces that are their own piece": [
    /does not match its hash/,
    (f) => {
      const size = 2 * PIECE_SIZE;
      f.checkpoint("bad", { a: f.file("", { size, hash: pieces(f, size, hashOf(`${size}`)) }) });
    },
  ],
  "parents in a circle": [
    /its own ancestor/,
    (f) => {
      f.checkpoint("x", undefined, { parent: idOf("y") });
      f.checkpoint("y", undefined, { merges: [idOf("x")] });
    },
  ],
  "its own parent": [/its own ancestor/, withFacts(() => ({ parent: idOf("bad") }))],
  "one id twice": [/twice/, (f) => f.checkpoint("good")],
  "folders 600 deep": [/nest more than 512/, (f) => f.checkpoint("bad", nested(f, 600, ["d"]))],
  "a billion files": [
    /more than 500,000 files/,
    (f) => f.checkpoint("bad", nested(f, 30, ["a", "b"], { x: f.file("x") })),
  ],
  "a billion empty folders": [/too many paths/, (f) => f.checkpoint("bad", nested(f, 30, ["a", "b"]))],
  "changes without end": [
    /change too many paths/,
    (f) => {
      const many = nested(f, 17, ["a", "b"]);
      for (let at = 1; at < 40; at++)
        f.checkpoint(`${at}`, at % 2 ? many : {}, { parent: idOf(`${at - 1}`) });
    },
  ],
  "a file of 10 GB": [
    /a is 10 GB, over this folder's limit/,
    (f) => {
      const size = 10 * 1024 ** 3;
      f.checkpoint("bad", {
        a: f.file("", { size, hash: pieces(f, size, f.put(Buffer.alloc(PIECE_SIZE))) }),
      });
    },
  ],
  "a tree of 1 GB": [
    /a tree or a list of more than 32 MB/,
    withFacts((f) => ({ tree: pieces(f, 1024 ** 3, f.put("x")) })),
  ],
  "an object past the size of a piece": [
    /damaged/,
    (f) => f.checkpoint("bad", { a: f.file("x".repeat(PIECE_SIZE + 1)) }),
  ],
  "JSON 100,000 deep": [
    /nests more than 500/,
    withFacts((f) => stateWith(f, [["c", f.put("[".repeat(1e5) + "]".repeat(1e5))]])),
  ],
  "a state that repeats one value": [
    /session state of more than/,
    withFacts((f) => stateWith(f, Array(100).fill(["c", f.json("x".repeat(1e6))]))),
  ],
  "thousands of threads": [
    /more than 1,000 threads/,
    (f) => {
      for (let at = 0; at < 1001; at++) f.checkpoint(`${at}`);
    },
  ],
  "an option for a git commit": [
    /field git\.head/,
    withFacts(() => ({ git: { branch: null, head: "--output=x" } })),
  ],
  "an option for a thread's name": [/field thread/, withFacts(() => ({ thread: "--force" }))],
  "a graph's thread": [/field thread/, withFacts(() => ({ thread: "langgraph/run" }))],
  "a later format": [/later version of Checkpoint/, withFacts(() => ({ format: 2 }))],
};

/** On a remote these look like damage, which costs only the checkpoint that has it. */
const LIKE_DAMAGE = [
  "contents that are not there",
  "a tree that is not there",
  "a withheld tree",
  "a delta on itself",
  "an object past the size of a piece",
];
/** A remote has one entry for each id. */
const ONLY_IN_A_BUNDLE = ["one id twice"];

describe("what comes in", () => {
  const open = useEngine();

  async function receiver() {
    const session = open({ mine: "mine" });
    await session.save();
    await addRemote(session, directoryRemote(session), { sameProject: true });
    const store = await session.storePath();
    const look = () => [
      session.snapshot(),
      snapshotOf(join(store, "packs")),
      fs.readFileSync(join(store, "journal")),
    ];
    return { session, store, look };
  }

  for (const [name, [message, forge]] of Object.entries(FORGERIES)) {
    const isRefusedFromRemote = ![...LIKE_DAMAGE, ...ONLY_IN_A_BUNDLE].includes(name);
    it(`is refused whole, from a bundle${isRefusedFromRemote ? " and from a remote" : ""}, for ${name}`, async () => {
      const { session, store, look } = await receiver();
      const before = look();
      const forgery = new Forgery();
      forgery.checkpoint("good");
      forge(forgery);
      await forgery.writeRemote(directoryRemote(session));
      if (isRefusedFromRemote)
        await assert.rejects(session.call("pull"), { code: "INCOMING_REFUSED", message });
      const file = await forgery.writeBundle(join(session.root, "bundle"));
      await assert.rejects(session.call("importBundle", { file }), { code: "INCOMING_REFUSED", message });
      assert.deepEqual(look(), before);
      assert.equal(fs.existsSync(join(store, "incoming/objects")), false);
      assert.deepEqual((await session.call("overview")).warnings, []);
      if (!LIKE_DAMAGE.includes(name)) return;
      const { added, damaged } = await session.call("pull");
      assert.deepEqual([added, damaged.map(({ id }) => id)], [[idOf("good")], [idOf("bad")]]);
      await assertWhole(session);
    });
  }

  it("names what is wrong with a file, and makes no store for it", async () => {
    const [sender, session] = [open({ a: "a" }), open()];
    await sender.save();
    const bytes = fs.readFileSync(await exported(sender));
    const file = join(session.root, "bundle");
    await assert.rejects(session.call("importBundle", { file }), /does not exist/);
    await assert.rejects(session.call("importBundle", { file: session.root }), /not a file/);
    for (const [content, message] of [
      ["", /not a Checkpoint bundle/],
      [bytes.subarray(0, -1), /cut short/],
      [Buffer.from(bytes).fill(2, 11, 12), /format 2/],
      [Buffer.from(bytes).fill(0, 100, 110), /damaged at byte 12/],
      [Buffer.from(bytes).fill(0, bytes.length - 4), /checksum/],
    ] as const) {
      fs.writeFileSync(file, content);
      await assert.rejects(session.call("importBundle", { file }), { code: "INCOMING_REFUSED", message });
    }
    assert.deepEqual(await session.call("stores"), []);
  });

  it("never writes through a link that an earlier checkpoint brought", async () => {
    const { session } = await receiver();
    const outside = join(session.root, "outside");
    fs.mkdirSync(outside);
    const f = new Forgery();
    f.checkpoint("link", { d: f.file(outside, { kind: "symlink", mode: 0o777 }) });
    f.checkpoint("through", { d: f.directory({ planted: f.file("x") }) }, { parent: idOf("link") });
    await session.call("importBundle", { file: await f.writeBundle(join(session.root, "bundle")) });
    await session.call("restore", { ref: "link" });
    await session.call("restore", { ref: "through", paths: ["d/planted"] });
    assert.deepEqual([fs.readdirSync(outside), session.read("d/planted")], [[], "x"]);
  });
});
