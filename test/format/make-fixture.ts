// `npx tsx test/format/make-fixture.ts` writes the fixture of the current format. Run it once for each new
// format, and never for one that has been released.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { compactJournal } from "../../src/engine/upkeep/compact-journal";
import { freeSpace } from "../../src/engine/upkeep/prune";
import { Activity } from "../../src/model/activity";
import type { OperationName } from "../../src/model/operations";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import { Session } from "../support/engine";
import { Agent, shell } from "../turns/rig";

export const FIXTURES = join(__dirname, "../fixtures");

/** A folder's exact contents, in a form small enough to commit. */
export function digestsOf(session: Session) {
  const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 16);
  return Object.fromEntries(Object.entries(session.snapshot()).map(([path, text]) => [path, digest(text)]));
}

/** Later versions may add fields, and must keep these. */
export function assertHolds(actual, expected, path = "") {
  if (typeof expected !== "object" || expected === null) return assert.equal(actual, expected, path);
  if (Array.isArray(expected)) assert.equal(actual.length, expected.length, path);
  for (const key of Object.keys(expected)) assertHolds(actual[key], expected[key], `${path}.${key}`);
}

const GRAPH = { thread: "chat", namespace: "" };

/** Answers as JSON, with bytes as text. */
export function plain(answer: unknown) {
  return JSON.parse(
    JSON.stringify(answer, function (key, value) {
      return ArrayBuffer.isView(this[key]) ? Buffer.from(this[key] as Uint8Array).toString() : value;
    }),
  );
}

async function addAgentTurn(session: Session) {
  const tell = (what) => session.call("agentEvent", { agent: "claude", session: "2", what });
  const shell = { command: "npm test", directory: session.folder };
  await tell({ kind: "prompt", prompt: "Write the notes" });
  session.write({ "notes.md": "By an agent\n" });
  await tell({ kind: "edit", paths: [join(session.folder, "notes.md")] });
  await tell({ kind: "command-start", ...shell });
  await tell({ kind: "command-end", ...shell, exitCode: 1 });
  await tell({ kind: "turn-end", message: "Written" });
  await session.call("addComment", { path: "notes.md", line: 1, text: "Say more" });
  await session.call("keepChanges");
  await session.call("requestGate", { text: "Go on?" });
  await session.call("answerGate", { approved: true, note: "Yes" });
}

async function addThreads(session: Session) {
  for (const name of ["dropped", "idea"]) {
    await session.call("fork", { name });
    session.write({ [`${name}.txt`]: name });
    await session.call("switchThread", { name: "main" });
  }
  await session.call("deleteThread", { name: "dropped" });
  await session.call("renameThread", { name: "idea", to: "merged" });
  await session.call("merge", { name: "merged" });
}

async function addGraphRun(session: Session) {
  const json = (value) => ({ type: "json", bytes: Buffer.from(JSON.stringify(value)) });
  for (const step of [1, 2, 3]) {
    await session.call("putGraphStep", {
      ...GRAPH,
      id: `${step}`,
      parent: step > 1 ? `${step - 1}` : null,
      body: json({ v: 4, id: `${step}` }),
      metadata: json({ step }),
      values: [["messages", json(Array(step).fill("Hello"))]],
      nodes: [["talk", `${step}`]],
      label: "Step",
      needsParent: step === 3,
      files: step > 2,
    });
  }
  const writes = [{ index: 0, channel: "messages", value: json(["Pending"]) }];
  await session.call("putGraphWrites", { ...GRAPH, id: "3", task: "task", taskPath: "", writes });
  await session.call("trimGraph", { keepLatest: 1 });
}

async function addForgottenSecret(session: Session) {
  session.write({ "secret.txt": "A password" });
  await session.save("With a secret");
  fs.rmSync(join(session.folder, "secret.txt"));
  await session.call("forget", { what: { kind: "path", path: "secret.txt" } });
}

/** Leaves folded tombstones, and a write on the undo stack. */
async function addCompactedHistory(session: Session) {
  const ids: string[] = [];
  for (const text of ["0", "1", "2", "3", "4"]) {
    session.write({ "early.txt": text });
    ids.push((await session.save()).id);
  }
  await session.call("restore", { ref: ids[0] });
  for (const ref of ids.slice(1, 4)) await session.call("delete", { ref });
  await freeSpace(session.client.openEngine!, new Activity());
  assert.ok(await compactJournal(session.client.openEngine!, Infinity, new Activity()));
}

async function addWhatGitLacks(session: Session) {
  shell(session, "git init -qb main; echo kept.env > .git/info/exclude; git add src; git commit -qm first");
  session.write({ "kept.env": "KEY=1" });
  await session.save("With git and an ignored file");
  const agent = new Agent(session, "tools");
  await agent.turn("Change both", async () => {
    await agent.write("kept.env", "KEY=2");
    await agent.run("git branch spare");
  });
  session.remove(".git", "kept.env");
  await session.save("Without them");
}

/** Uses every form of object, both codecs and every kind of journal event that ordinary use makes. */
async function buildHistory(session: Session, folders) {
  const large = (word) => `${word}\n${"a line of text\n".repeat(80_000)}`;
  const remember = (checkpoint) => (folders[checkpoint.id] = digestsOf(session));
  await addCompactedHistory(session);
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

  await addAgentTurn(session);
  await addThreads(session);
  await addGraphRun(session);
  await addForgottenSecret(session);
  await addWhatGitLacks(session);

  await session.call("setConfig", { key: "maxFileSize", value: "5MB" });
  session.write({ ".gitignore": "data/\n", "data/x": "held back", "src/app.ts": "wrecked" });
  await session.call("restore", { ref: "First" });
}

async function makeFixture() {
  process.umask(0o022);
  const session = new Session();
  const folders = {};
  await buildHistory(session, folders);
  const questions: [OperationName, object][] = [
    ["threads", {}],
    ["gate", {}],
    ["graphSteps", {}],
    ["graphStep", GRAPH],
  ];
  const ids = (await session.call("list", { all: true })).map(({ id }) => id);
  for (const ref of ids) questions.push(["show", { ref }]);
  const answers = [];
  for (const [name, input] of questions) answers.push([name, input, plain(await session.call(name, input))]);
  const target = join(FIXTURES, `format-${FORMAT_VERSION}`);
  fs.rmSync(target, { recursive: true, force: true });
  fs.cpSync(await session.storePath(), join(target, "store"), { recursive: true });
  // It names the scratch folder, and only saves time.
  fs.rmSync(join(target, "store/git-note"));
  fs.writeFileSync(
    join(target, "store/store.json"),
    `${JSON.stringify({ format: FORMAT_VERSION, folder: "/project" })}\n`,
  );
  fs.writeFileSync(join(target, "expected.json"), `${JSON.stringify({ ids, answers, folders })}\n`);
  await session.end();
}

if (require.main === module) void makeFixture();
