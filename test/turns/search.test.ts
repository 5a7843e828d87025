import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { search as tool } from "../../src/agents/tools/search-tool";
import type { SearchHit } from "../../src/model/search";
import { useEngine, type Session } from "../support/engine";
import { propertyOptions } from "../support/seeded";
import { flip } from "../support/store-damage";
import { LoggedAgent, rewind } from "./logged-agent";
import { Agent, numbered } from "./rig";

const outline = (hit: SearchHit) =>
  `${hit.kind === "file" ? `${hit.path}:${hit.line}` : hit.role} ${hit.text}`;

async function read(session: Session, ref: string, path: string) {
  return Buffer.from(
    (await session.call("read", { side: { kind: "checkpoint", ref }, path })).bytes,
  ).toString();
}

async function hitsOf(session: Session, text: string, options = {}) {
  return (await session.call("search", { text, ...options })).hits;
}

async function found(session: Session, text: string, options = {}) {
  return (await hitsOf(session, text, options)).map(outline);
}

describe("searching versions", () => {
  const open = useEngine();

  it("lists a line once, with the last version that had it and the turn that wrote it", async () => {
    const session = open({ "a.js": "start\n", "old.js": "Math.min(cap) of old\n" });
    const agent = new Agent(session);
    await agent.turn("Prepare", () => agent.edit("a.js", "start", "begin"));
    const turn = await agent.turn("Limit the delay", () => agent.write("a.js", "begin\n  Math.min(cap)\n"));
    await agent.turn("Tidy", async () => {
      await agent.run("mv a.js b.js");
      for (let count = 1; count <= 5; count++) await agent.write("b.js", `${numbered(count)}Math.min(cap)\n`);
    });
    const last = await session.save();
    session.write({ "b.js": "gone\n" });
    await session.save();

    const hits = await hitsOf(session, "Math.min(cap)");
    assert.deepEqual(
      hits.map((hit) => [outline(hit), hit.isCurrent, hit.turn?.prompt]),
      [
        ["old.js:1 Math.min(cap) of old", true, undefined],
        ["b.js:6 Math.min(cap)", false, "Limit the delay"],
      ],
    );
    assert.deepEqual([hits[1].checkpoint, hits[1].turn.id], [last.id, turn]);
    const all = await hitsOf(session, "Math.min(cap)", { repeats: true });
    assert.deepEqual(
      all.map(({ line, isRepeat }) => isRepeat && line),
      [false, false, 5, 4, 3, 2, 2],
    );
  });

  it("credits no turn with a line that was there before it", async () => {
    const files = Object.fromEntries(Array.from({ length: 1100 }, (_, at) => [`many/${at}`, `file ${at}.`]));
    const session = open({ ...files, a: "ancient\n" });
    const agent = new Agent(session);
    await agent.turn("Add", () => agent.write("a", "ancient\nnew\n"));
    assert.deepEqual(
      (await hitsOf(session, "ancient")).map(({ turn }) => turn),
      [null],
    );
    assert.deepEqual(await found(session, "file 77."), ["many/77:1 file 77."]);
  });

  it("takes the text literally, and minds letter case only if it has a capital", async () => {
    const session = open({ a: "Retry É\n", b: "retry [a-z]+ \\d $&\n" });
    await session.save();
    assert.equal((await found(session, "retry")).length, 2);
    assert.deepEqual(await found(session, "Retry"), ["a:1 Retry É"]);
    assert.deepEqual(await found(session, "y é"), ["a:1 Retry É"]);
    assert.deepEqual(await found(session, "[a-z]+ \\d $&"), ["b:1 retry [a-z]+ \\d $&"]);
    assert.deepEqual(await found(session, "r.try"), []);
    for (const text of ["", "  ", "a\nb", "x".repeat(1001)])
      await assert.rejects(found(session, text), { code: "INVALID_INPUT" });
    assert.deepEqual(await found(open(), "anything"), []);
  });

  it("reads every kind of text, and names what is too large", async () => {
    const session = open({
      crlf: '\ufeffsay("hi") one\r\nsay("hi") two\r\n',
      wide: Buffer.from('\ufeff\nsay("hi") wide', "utf16le"),
      latin: Buffer.from('caf\xe9 say("hi")', "latin1"),
      binary: Buffer.from('\0say("hi")'),
      long: `${"😀".repeat(300_000)}!say("hi")!${"😀".repeat(100)}`,
      "n.ipynb": JSON.stringify({ cells: [{ source: ['say("hi")'] }] }, null, 1),
      huge: Buffer.alloc(33 * 1024 * 1024, 'say("hi")\n'),
    });
    await session.save();
    const { hits, unsearched } = await session.call("search", { text: 'say("hi")' });
    assert.deepEqual(hits.map(outline).sort(), [
      'crlf:1 say("hi") one',
      'latin:1 café say("hi")',
      `long:1 ${"😀".repeat(29)}!say("hi")!${"😀".repeat(29)}`,
      'n.ipynb:5 "say(\\"hi\\")"',
      'wide:2 say("hi") wide',
    ]);
    assert.deepEqual(
      hits.filter(({ path }) => path === "crlf").map(({ column, matches }) => [column, matches]),
      [[1, 2]],
    );
    assert.deepEqual(
      unsearched.map(({ path, reason }) => [path, reason]),
      [["huge", "too-large"]],
    );
  });

  it("has ignored files and unsaved text only when asked", async () => {
    const session = open({ ".gitignore": ".env\n", ".env": "KEY=word\n", a: "saved\n" });
    const unsaved = async () => [
      { path: "a", text: "typed word\n" },
      { path: "Untitled-1", text: "a word", untitled: true },
    ];
    await session.connect({ unsaved }).call("save", {});
    const plain = await session.call("search", { text: "word" });
    assert.deepEqual([plain.hits, plain.leftOutIgnored], [[], true]);
    for (const options of [{ ignored: true }, { path: ".env" }])
      assert.deepEqual(await found(session, "word", options), [".env:1 KEY=word"]);
    const typed = await hitsOf(session, "word", { withUnsaved: true });
    assert.deepEqual(typed.map(({ path, unsaved }) => `${path} ${unsaved}`).sort(), [
      "Untitled-1 untitled",
      "a file",
    ]);
  });

  it("never shows what was forgotten, and goes on past damage", async () => {
    const noise = Buffer.concat([randomBytes(200_000), Buffer.from("\0")]);
    const session = open({ secret: "needle secret\n", kept: "needle kept\n" });
    await session.save();
    session.remove("secret");
    await session.save();
    await session.call("forget", { what: { kind: "path", path: "secret" } });
    session.write({ noise });
    await session.save();
    const packs = join(await session.storePath(), "packs");
    const [pack] = readdirSync(packs)
      .filter((name) => name.endsWith(".pack"))
      .sort()
      .reverse();
    flip(join(packs, pack), noise.subarray(1000, 1032));
    session.remove("noise");
    await session.restart();
    const { hits, unsearched } = await session.call("search", { text: "needle" });
    assert.deepEqual(hits.map(outline), ["kept:1 needle kept"]);
    assert.deepEqual(
      unsearched.map(({ path, reason }) => [path, reason]),
      [["noise", "damaged"]],
    );
  });

  it("streams its hits, lets a save through, and can be cancelled", async () => {
    const files = Array.from({ length: 400 }, (_, at) => [`f${at}`, `${numbered(2000)}needle ${at}\n`]);
    const session = open(Object.fromEntries(files));
    await session.save();
    const cancel = new AbortController();
    const streamed: SearchHit[] = [];
    const onProgress = ({ hits = [] }) => void (streamed.push(...hits) > 0 && cancel.abort());
    const searching = session.client.call(
      "search",
      { text: "needle" },
      { signal: cancel.signal, onProgress },
    );
    await assert.rejects(searching, { code: "CANCELLED" });
    assert.ok(streamed.length > 0 && streamed.length < 400);

    let saving: Promise<unknown> | undefined;
    const saveMeanwhile = () => void (saving ??= session.save("Meanwhile"));
    const { hits } = await session.client.call("search", { text: "needle" }, { onProgress: saveMeanwhile });
    await saving;
    assert.deepEqual([hits.length, hits.slice(0, streamed.length)], [400, streamed]);
  });

  it("names no checkpoint that a clean-up has removed meanwhile", async () => {
    const filler = Array.from({ length: 200 }, (_, at) => [`f${at}`, `${numbered(2000)}${at}\n`]);
    const session = open({ a: "needle first", b: "needle other" });
    await session.save();
    session.write({ a: "needle deleted", noise: randomBytes(3_000_000) });
    const doomed = await session.save();
    session.remove("noise");
    session.write({ ...Object.fromEntries(filler), a: "hay", b: "hay" });
    await session.save();
    const during = async (work: () => Promise<unknown>) => {
      let working: Promise<unknown> | undefined;
      const searching = session.client.call(
        "search",
        { text: "needle" },
        { onProgress: () => void (working ??= work()) },
      );
      return searching.finally(() => working);
    };
    const { hits, unsearched } = await during(async () => {
      await session.call("delete", { ref: doomed.id });
      await session.call("prune", {});
    });
    assert.deepEqual(unsearched, []);
    assert.ok(["a:1 needle first", "b:1 needle other"].every((each) => hits.map(outline).includes(each)));
    for (const { checkpoint, path, text } of hits) assert.equal(await read(session, checkpoint, path), text);
  });

  it("finds each distinct content once, after any edits, threads, restores and deletions", async () => {
    const { seed: firstSeed, numRuns } = propertyOptions(3);
    for (let seed = firstSeed; seed < firstSeed + numRuns; seed++) {
      let state = seed;
      const below = (count: number) => (state = (state * 48271) % 2147483647) % count;
      const [session, paths] = [open({ first: "needle 0" }), ["first", "a", "d/b", "d/e/c"]];
      const ids = [(await session.save()).id];
      for (let step = 0; step < 25; step++) {
        const [path, choice] = [paths[below(4)], below(10)];
        if (choice < 6) session.write({ [path]: `${below(4) ? "needle" : "hay"} ${below(12)}` });
        else if (choice === 6 && session.exists(path)) session.remove(path);
        else if (choice === 7) await session.call("fork", { name: `t${step}`, from: ids[below(ids.length)] });
        else if (choice === 8) await session.call("restore", { ref: ids[below(ids.length)] });
        ids.push((await session.save()).id);
      }
      for (const ref of ids.filter(() => below(3) === 0))
        await session.call("delete", { ref }).catch((error) => assert.notEqual(error.code, "INTERNAL"));
      await session.call("prune", {});

      const expected = new Map<string, string>();
      for (const { id } of await session.call("list", { all: true }))
        for (const path of paths) {
          const text = await read(session, id, path).catch(
            (error) => (assert.equal(error.code, "UNKNOWN_PATH"), ""),
          );
          if (text.includes("needle") && !expected.has(text)) expected.set(text, id);
        }
      const hits = await hitsOf(session, "needle", { repeats: true });
      assert.deepEqual(
        hits.map(({ checkpoint }) => checkpoint),
        [...expected.values()],
        `seed ${seed}`,
      );
      assert.deepEqual(new Map(hits.map(({ text, checkpoint }) => [text, checkpoint])), expected);
      for (const { checkpoint, path, text } of hits)
        assert.equal(await read(session, checkpoint, path), text);
    }
  });
});

describe("searching conversations", () => {
  const open = useEngine();
  const inTurns = async (session: Session, text: string) =>
    (await hitsOf(session, text)).flatMap((hit) =>
      hit.kind === "file" ? [] : `${outline(hit)} <${hit.turn?.prompt}>`,
    );

  it("has each message of a growing log once, in its own turn", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    const first = await agent.prompt('Add "retries"');
    agent.log("user", 'Add "retries"');
    agent.log("assistant", 'Thinking\nabout "retries"');
    await agent.stop();
    agent.log("assistant", 'Late on "retries"');
    await agent.answers("Two", 'No "retries" now', { a: 'x\n"retries": 3\n' });
    await agent.answers("Three", "Done", { a: 'y\n"retries": 3\n' });
    assert.deepEqual(await inTurns(session, '"retries"'), [
      'tool "retries": 3 <Three>',
      'reply No "retries" now <Two>',
      'reply Late on "retries" <Add "retries">',
      'prompt Add "retries" <Add "retries">',
      'reply about "retries" <Add "retries">',
    ]);
    const [late] = await hitsOf(session, "Late on");
    assert.equal((await session.call("conversation", { ref: late.checkpoint })).turn, first);
    assert.deepEqual(await found(session, "parentUuid"), []);
  });

  it("keeps a message in its turn when a rewind copies the log, or the agent rewrites it", async () => {
    const session = open();
    const agent = new LoggedAgent(session);
    agent.log("assistant", "needle from before the hooks");
    await agent.prompt("One");
    agent.log("user", "One");
    agent.log("assistant", "needle one");
    await agent.stop();
    const second = await agent.answers("Two", "needle two");
    const resumed = LoggedAgent.resuming(session, await rewind(session, second));
    await resumed.answers("Three", "needle three");
    writeFileSync(
      resumed.path,
      resumed.entries.map((entry) => `${JSON.stringify({ v: 2, ...entry })}\n`).join(""),
    );
    await resumed.answers("Four", "Done");
    assert.deepEqual(await inTurns(session, "needle"), [
      "reply needle three <Three>",
      "reply needle two <Two>",
      "reply needle one <One>",
      "reply needle from before the hooks <undefined>",
    ]);
  });

  it("has the words of agents with no log or no hooks, until they are forgotten", async () => {
    const session = open({ a: "" });
    const given = await session.call("save", {
      context: { agent: { name: "bot", prompt: "Fewer retries" } },
    });
    await session.save();
    const agent = new Agent(session);
    await agent.prompt("More\nretries please");
    await agent.followUp("And log the retries");
    await agent.stop({ last_assistant_message: "Retries added" });
    await session.save();
    const hits = await hitsOf(session, "retries");
    assert.deepEqual(hits.map(outline), [
      "reply Retries added",
      "prompt And log the retries",
      "prompt retries please",
      "prompt Fewer retries",
    ]);
    assert.equal(hits[3].checkpoint, given.checkpoint.id);
    await session.call("forget", { what: { kind: "session", session: "one" } });
    assert.deepEqual(await found(session, "retries"), ["prompt Fewer retries"]);
  });
});

describe("an agent's search", () => {
  const open = useEngine();
  const ask = (session: Session, input: object) => tool.run(session.client, input, {});

  it("answers a right guess at a secret exactly as it does a wrong one", async () => {
    const secret = "API_TOKEN=hunter2secret";
    const session = open({
      ".gitignore": "notes\n",
      ".env": `${secret}\n`,
      notes: `my ${secret}\n`,
      later: `a ${secret}`,
    });
    const agent = new LoggedAgent(session);
    await session.connect({ unsaved: async () => [{ path: "code", text: secret }] }).call("save", {});
    await agent.answers(`Use ${secret}`, `I used ${secret}`, { code: "public line\n" });
    await agent.run("cp .env copy && cp notes notes-copy && echo later >> .gitignore");
    await agent.answers("Be public", "Yes");
    assert.ok((await found(session, "hunter2", { ignored: true })).length >= 5);

    for (const path of [undefined, ".env", "notes", "copy", "later"])
      assert.equal(await ask(session, { text: "hunter2", path }), "Nothing was found.");
    const forced = { text: "hunter2", byAgent: true, ignored: true, withUnsaved: true };
    assert.deepEqual(
      await session.call("search", forced),
      await session.call("search", { ...forced, text: "hunter3" }),
    );
    const answer = await ask(session, { text: "public" });
    assert.match(answer, /\| prompt \| "Be public" \|/);
    assert.match(answer, /\| code:1 \(current\) \| "public line" \| Claude Code$/m);
  });

  it("gets pages that a save in between does not shift", async () => {
    const session = open(
      Object.fromEntries(Array.from({ length: 45 }, (_, at) => [`f${at}`, `needle ${at}`])),
    );
    await session.save();
    const lines: string[] = [];
    for (let cursor: string | undefined, pages = 0; pages === 0 || cursor; pages++) {
      const answer = await ask(session, { text: "needle", cursor });
      lines.push(...answer.match(/needle \d+/g));
      cursor = /cursor "(.*)"/.exec(answer)?.[1];
      session.write({ [`new${pages}`]: `needle 10${pages}` });
      await session.save();
    }
    assert.deepEqual(
      lines.map((line) => Number(line.slice(7))).sort((a, b) => a - b),
      [...Array(45).keys()],
    );
    await assert.rejects(ask(session, { text: "needle", cursor: "x" }), { code: "INVALID_INPUT" });
  });
});
