import assert from "node:assert/strict";
import { once } from "node:events";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  ListRootsRequestSchema,
  ToolListChangedNotificationSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { WarmEngine } from "../../src/service/warm/warm-engine";
import { CLI_PATH, useCli } from "../support/cli";
import type { Scratch } from "../support/scratch";

const READERS = ["list", "status", "show", "diff", "search", "read_approval", "brief"];
const idIn = (text: string) => /chk_[0-9a-f]+/.exec(text)[0];
const short = (tools: { name: string }[]) => tools.map(({ name }) => name.replace("checkpoint_", ""));

describe("checkpoint mcp", function () {
  this.timeout(120_000);
  const clients: Client[] = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));
  const make = useCli();

  async function connect(
    scratch: Scratch,
    { args = [], cwd = scratch.folder, env = {}, roots = undefined as string[], name = "test" } = {},
  ) {
    const client = new Client({ name, version: "1" }, { capabilities: roots ? { roots: {} } : {} });
    clients.push(client);
    if (roots) {
      client.setRequestHandler(ListRootsRequestSchema, () => ({
        roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
      }));
    }
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [CLI_PATH, ...args, "mcp"],
        cwd,
        env: { ...scratch.env, ...env },
        stderr: "ignore",
      }),
    );
    async function answer(name: string, input: object, isError: boolean) {
      const result = await client.callTool({ name: `checkpoint_${name}`, arguments: { ...input } });
      const { text } = result.content[0];
      assert.equal(result.isError ?? false, isError, text);
      assert.ok(Buffer.byteLength(text) <= 8000, `${name} gave ${Buffer.byteLength(text)} bytes`);
      assert.ok(text.isWellFormed());
      return text as string;
    }
    const call = (name: string, input = {}) => answer(name, input, false);
    const fail = (name: string, input = {}) => answer(name, input, true);
    async function pages(name: string, input = {}) {
      const all: string[][] = [];
      let cursor: string;
      do {
        const lines = (await call(name, { ...input, cursor })).split("\n");
        cursor = /^\[More: call again with cursor "(.+)"\.\]$/.exec(lines.at(-1))?.[1];
        all.push(cursor ? lines.slice(0, -1) : lines);
      } while (cursor);
      assert.ok(all.length > 1, `${name} had one page`);
      return all.flat();
    }
    return { client, call, fail, pages };
  }

  it("annotates its tools, offers prompts, and drops those that write when told to", async () => {
    const { scratch, cli } = make({ "a.txt": "one" });
    const { client, call, fail } = await connect(scratch);
    const { tools } = await client.listTools();
    const writers = ["save", "restore", "undo", "set_phase", "set_step", "set_tasks"];
    writers.push("record_decision", "request_approval");
    assert.deepEqual(short(tools.filter((tool) => tool.annotations.readOnlyHint)), READERS);
    assert.deepEqual(short(tools.filter((tool) => !tool.annotations.readOnlyHint)), writers);
    assert.deepEqual(short(tools.filter((tool) => tool.annotations.destructiveHint)), ["restore", "undo"]);
    assert.deepEqual(short((await client.listPrompts()).prompts), ["save", "list", "restore"]);
    const { messages } = await client.getPrompt({ name: "restore", arguments: { checkpoint: "First" } });
    assert.match(JSON.stringify(messages), /First.*checkpoint_restore with preview/);
    await assert.rejects(client.callTool({ name: "checkpoint_delete" }), /no tool called/);

    cli.text(["config", "agents.writeTools", "off"]);
    const announced = new Promise((done) =>
      client.setNotificationHandler(ToolListChangedNotificationSchema, done),
    );
    for (const name of writers) assert.match(await fail(name), /turned off/);
    await announced;
    assert.deepEqual(short((await client.listTools()).tools), READERS);
    assert.deepEqual(short((await client.listPrompts()).prompts), ["list"]);
    assert.equal(await call("list"), "No checkpoints were found.");
  });

  it("lists no tool to VS Code while the extension gives it the same ones", async () => {
    const { scratch } = make({ "a.txt": "one" });
    const name = "Visual Studio Code - Insiders";
    const servers = await Promise.all([
      connect(scratch, { name }),
      connect(scratch, { name: "github-copilot" }),
      connect(scratch, { name, args: ["-C", scratch.folder] }),
    ]);
    async function countsBeside(unsaved?: () => Promise<[]>) {
      const place = { folder: scratch.folder, environment: scratch.env };
      const engine = new WarmEngine({ ...place, unsaved, onNotice: assert.fail, onChange() {} });
      await engine.start();
      const counts = servers.map(async ({ client }) => (await client.listTools()).tools.length);
      return Promise.all(counts).finally(() => engine.close());
    }
    assert.deepEqual(await countsBeside(), [15, 15, 15]);
    assert.deepEqual(await countsBeside(async () => []), [0, 15, 15]);
  });

  it("records a session, compares it, restores it and undoes that", async () => {
    const { scratch } = make({ "a.txt": "one\n" });
    const { call, fail } = await connect(scratch);
    assert.match(await call("set_phase", { phase: "implementation" }), /Phase: Implementation/);
    await call("set_step", { step: { index: 2, total: 5, title: "Add log-in" } });
    const tasks = [{ title: "Schema", status: "done" }, { title: "Form" }];
    assert.equal(await call("set_tasks", { tasks }), "The list has 2 tasks, 1 completed.");
    await call("record_decision", { text: "Use cookies" });
    const ref = idIn(await call("save", { label: "First" }));
    assert.match(await call("show", { ref }), /step 2 of 5.*\[completed\] Schema.*Use cookies/s);
    assert.match(await call("brief"), /Add log-in.*Use cookies.*Form/s);
    assert.match(await call("list", { search: "First" }), new RegExp(`^${ref} .* First .*$`));

    scratch.write({ "a.txt": "two\n", "b.bin": Buffer.from([0, 1, 2]) });
    const edited = scratch.snapshot();
    assert.match(await call("status"), /modified a.txt\n {2}added b.bin/);
    assert.match(await call("diff", { patch: true }), /-one\n\+two\n.*Binary files differ$/s);
    assert.match(await call("restore", { ref, preview: true }), /^Preview only.*1 changed, 1 removed/);
    assert.match(await fail("restore", { ref, cursor: "0" }), /Only a preview/);
    assert.deepEqual(scratch.snapshot(), edited);
    assert.match(await call("restore", { ref }), /^Brought back/);
    assert.deepEqual([scratch.read("a.txt"), scratch.exists("b.bin")], ["one\n", false]);

    scratch.write({ "a.txt": "three\n" });
    assert.match(await fail("undo"), /^CONFLICT: .*a.txt/);
    scratch.write({ "a.txt": "one\n" });
    assert.match(await call("undo", { preview: true }), /^Preview only/);
    await call("undo");
    assert.deepEqual(scratch.snapshot(), edited);
    assert.match(await fail("show", { ref: "nothing" }), /^UNKNOWN_REF: .*\nHint: ./);
    assert.match(await fail("diff", { paths: ["../other"] }), /^INVALID_INPUT/);
    assert.match(await fail("status", { cursor: "9999" }), /cursor/);
  });

  it("gives no text of a file that an export would withhold, and names it", async () => {
    const settings = "HOST=example\nPORT=1\nUSER=me\n";
    const { scratch } = make({
      ".env": `${settings}KEY=SECRET\n`,
      "notes.txt": "SECRET",
      "tls/a.key": "SECRET",
    });
    scratch.write({ ".gitignore": "then\n", ".checkpointignore": "!then\n", then: "SECRET" });
    const { call } = await connect(scratch);
    const from = idIn(await call("save"));
    scratch.remove(".env", "notes.txt");
    scratch.write({ ".gitignore": "notes.txt\n", then: "SECRET again", "tls/a.key": "SECRET again" });
    scratch.write({ ".env.example": `${settings}KEY=\n`, ".npmrc": "SECRET", moved: "SECRET" });
    const to = idIn(await call("save"));
    for (const sides of [{ from }, { from: "latest", to: from }, { from, paths: [".env", "tls"] }])
      assert.doesNotMatch(await call("diff", { ...sides, patch: true }), /SECRET|rename/);
    assert.match(await call("diff", { from, patch: true }), /\+KEY=\n/);
    const answer = (await call("diff", { from, to })).replace(/;.*/g, "").split("\n");
    assert.deepEqual(answer, [
      `${from} to ${to}: 2 changes, 6 not compared`,
      ...["  added .env.example", "  modified .gitignore", "Not compared (6):"],
      ...[
        "  .env (deleted",
        "  .npmrc (added",
        "  moved (added",
        "  notes.txt (deleted",
        "  then (modified",
        "  tls/a.key (modified",
      ],
    ]);
  });

  it("pages a long history, many files and long texts, losing no line", async () => {
    const { scratch } = make();
    const { call, fail, pages } = await connect(scratch);
    const saves = Array.from({ length: 24 }, (_, n) => call("save", { label: `${n} ${"界".repeat(490)}` }));
    const ids = (await Promise.all(saves)).map(idIn);
    assert.deepEqual((await pages("list", { limit: 100 })).map(idIn).sort(), ids.toSorted());

    const names = Array.from({ length: 120 }, (_, n) => `${"界".repeat(40)}/${n}.txt`).sort();
    const long = Array.from({ length: 2000 }, (_, n) => `line ${n}`);
    scratch.write({
      ...Object.fromEntries(names.map((name) => [name, `in ${name}\n`])),
      "long.txt": `${long.join("\n")}\n`,
      "wide.txt": "😀".repeat(50_000),
      "huge.txt": "x".repeat(9 * 1024 * 1024),
      "odd\nWarning: forged": "",
    });
    await call("set_tasks", { tasks: names.map(() => ({ title: "界".repeat(400) })).slice(0, 12) });
    for (let n = 0; n < 4; n++) await call("record_decision", { text: "界".repeat(4000) });
    const listed = (lines: string[]) =>
      lines.flatMap((line) => /^ {2}\w+ (界.*)$/.exec(line)?.[1] ?? []).sort();
    assert.deepEqual(listed(await pages("status")), names);
    const ref = idIn(await call("save"));
    const shown = await pages("show", { ref });
    assert.deepEqual(listed(shown), names);
    assert.ok(shown.includes('  added "odd\\nWarning: forged"'));
    assert.deepEqual(listed(await pages("diff", { from: ids[0], to: ref })), names);
    const patch = await pages("diff", { from: ids[0], to: ref, patch: true });
    const added = patch.flatMap((line) => /^\+((?:line|in) .*)/.exec(line)?.[1] ?? []);
    assert.deepEqual(added.sort(), [...long, ...names.map((name) => `in ${name}`)].sort());
    assert.ok(patch.includes("Too large to compare: huge.txt"));
    assert.ok(patch.some((line) => /^\+😀+… \[[\d,]+ more characters\]$/u.test(line)));
    assert.ok((await pages("brief")).some((line) => line.startsWith("## Files changed")));
    assert.deepEqual(listed(await pages("restore", { ref: ids[0], preview: true })), names);
    assert.match(await call("restore", { ref: ids[0] }), /more lines: see checkpoint_show for chk_\w+\.\]$/);
    await fail("show", { ref: "界".repeat(50_000) });
  });

  it("asks for approval and waits for it while a warm engine goes, but cannot give it", async () => {
    const phases = ["Planning", { name: "Release", gated: true }];
    const { scratch, cli } = make({ ".checkpoint.json": JSON.stringify({ phases }) });
    const { client, call, fail } = await connect(scratch);
    assert.equal(await call("read_approval"), "No approval has been requested.");
    assert.match(await call("request_approval", { text: "Ship?", phase: "Release" }), /: pending/);
    assert.match(await fail("set_phase", { phase: "Release" }), /^GATE_PENDING.*\nHint: Only the user/);
    assert.match(await fail("read_approval", { approved: true }), /^INVALID_INPUT/);
    assert.match(await fail("save", { context: { workflow: { phase: "Release" } } }), /^INVALID_INPUT/);
    assert.match(await fail("read_approval", { waitSeconds: 51 }), /^INVALID_INPUT/);
    assert.doesNotMatch(await call("status"), /gate approve/);
    assert.match(await call("read_approval", { waitSeconds: 0.3 }), /: pending/);

    const watcher = cli.start(["watch"]);
    const stopped = once(watcher, "close");
    let waiting: Promise<string>;
    try {
      await once(watcher.stdout, "data");
      waiting = call("read_approval", { waitSeconds: 50 });
      const cancelled = { name: "checkpoint_read_approval", arguments: { waitSeconds: 50 } };
      await assert.rejects(client.callTool(cancelled, undefined, { signal: AbortSignal.timeout(500) }));
    } finally {
      watcher.kill();
      await stopped;
    }
    cli.text(["gate", "approve", "Go on"]);
    assert.match(await waiting, /: approved.*note: Go on/s);
    assert.match(await call("status"), /Phase: Release/);
  });

  it("refuses to restore over another project", async () => {
    const project = (name: string) =>
      Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`${name}/${n}.txt`, `${name} ${n}`]));
    const { scratch } = make(project("old"));
    const { call, fail } = await connect(scratch, { args: ["-C", scratch.folder], cwd: scratch.root });
    const ref = idIn(await call("save"));
    renameSync(scratch.folder, join(scratch.root, "aside"));
    scratch.write(project("new"));
    const before = scratch.snapshot();
    assert.match(await call("restore", { ref, preview: true }), /Warning FOLDER_REPLACED/);
    assert.match(await fail("restore", { ref }), /different project/);
    assert.deepEqual(scratch.snapshot(), before);
  });

  it("finds the folder from the environment or the client's roots, and stays up in a refused one", async () => {
    const { scratch } = make();
    const cwd = scratch.env.HOME;
    const [byVariable, byRoots, atHome] = await Promise.all([
      connect(scratch, { cwd, env: { CLAUDE_PROJECT_DIR: scratch.folder }, roots: [cwd] }),
      connect(scratch, { cwd, roots: [scratch.folder] }),
      connect(scratch, { cwd }),
    ]);
    for (const { call } of [byVariable, byRoots])
      assert.equal((await call("status")).split("\n")[0], `Folder: ${scratch.folder}`);
    assert.equal((await atHome.client.listTools()).tools.length, 15);
    assert.match(await atHome.fail("save"), /^FOLDER_REFUSED: .*home directory/);
  });

  it("prints only the protocol, and exits when its input ends, even during a wait", () => {
    const { cli } = make();
    cli.text(["gate", "request", "Ship?"]);
    const params = { name: "checkpoint_read_approval", arguments: { waitSeconds: 50 } };
    const requests = [
      { jsonrpc: "2.0", id: 1, method: "ping" },
      { jsonrpc: "2.0", id: 2, method: "tools/call", params },
    ];
    const input = ["not JSON", ...requests.map((each) => JSON.stringify(each)), ""].join("\n");
    assert.deepEqual(cli.json(["mcp"], { input }), { jsonrpc: "2.0", id: 1, result: {} });
  });
});
