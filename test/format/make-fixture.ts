// `npx tsx test/format/make-fixture.ts` writes the fixture of the current format. Run it once for each new
// format, and never for one that has been released.
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { FORMAT_VERSION } from "../../src/store/store-directory";
import { Session } from "../support/engine";

export const FIXTURES = join(__dirname, "../fixtures");

/** A folder's exact contents, in a form small enough to commit. */
export function digestsOf(session: Session) {
  const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);
  return Object.fromEntries(Object.entries(session.snapshot()).map(([path, text]) => [path, digest(text)]));
}

/** Uses every form of object, both codecs and every kind of journal event that ordinary use makes. */
async function buildHistory(session: Session, folders) {
  const large = (word) => `${word}\n${"a line of text\n".repeat(80_000)}`;
  const remember = (checkpoint) => (folders[checkpoint.id] = digestsOf(session));
  session.write({
    "src/app.ts": { content: "export const answer = 41;\r\n".repeat(20), mode: 0o644 },
    "large.txt": { content: large("one"), mode: 0o644 },
    "random.bin": { content: randomBytes(300), mode: 0o600 },
    "文档/": { mode: 0o750 },
    link: { link: "src/app.ts" },
  });
  session.client = session.connect({ unsaved: async () => [{ path: "src/app.ts", text: "not saved yet" }] });
  remember(await session.save("First"));
  await session.restart();
  remember((await session.call("setPhase", { phase: "Implementation" })).checkpoint);

  session.write({ "src/app.ts": `${session.read("src/app.ts")}// more\n`, "large.txt": large("two") });
  const context = {
    workflow: { step: { index: 2, total: 5, title: "Add the answer" }, decisions: ["Keep it small"] },
    agent: {
      name: "agent",
      session: "1",
      model: "model",
      prompt: "Add it",
      tasks: [{ title: "Test" }],
      memory: ["AGENTS.md"],
    },
    channels: { attempts: [1, 2] },
  };
  remember((await session.call("save", { type: "step", context })).checkpoint);
  await session.call("label", { ref: "latest", label: "Renamed" });
  await session.call("pin", { ref: "latest", pinned: true });
  await session.call("delete", { ref: (await session.save("Deleted")).id });

  await session.call("setConfig", { key: "maxFileSize", value: "5MB" });
  session.write({ ".gitignore": "data/\n", "data/x": "held back", "src/app.ts": "wrecked" });
  await session.call("restore", { ref: "First" });
}

async function makeFixture() {
  process.umask(0o022);
  const session = new Session();
  const folders = {};
  await buildHistory(session, folders);
  const checkpoints = [];
  for (const { id } of await session.call("list")) checkpoints.push(await session.call("show", { ref: id }));
  const target = join(FIXTURES, `format-${FORMAT_VERSION}`);
  fs.rmSync(target, { recursive: true, force: true });
  fs.cpSync(await session.storePath(), join(target, "store"), { recursive: true });
  fs.writeFileSync(
    join(target, "store/store.json"),
    `${JSON.stringify({ format: FORMAT_VERSION, folder: "/project" })}\n`,
  );
  fs.writeFileSync(join(target, "expected.json"), `${JSON.stringify({ checkpoints, folders }, null, 1)}\n`);
  await session.end();
}

if (require.main === module) void makeFixture();
