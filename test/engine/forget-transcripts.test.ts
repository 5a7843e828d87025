import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { describeSecret } from "../../src/model/wording/storage";
import { PIECE_SIZE } from "../../src/store/packs/block";
import { Quotes } from "../../src/store/purge/quotes";
import { useEngine, type Session } from "../support/engine";
import { assertNoTrace } from "../support/store-bytes";
import { copyAt, hasCopy, loggingAgent, noise } from "./logging-agent";

const KEY = "sk-9fQ2xLm7Zp4Rt8Vb1Nc6Hs3";
const ENV = `NODE_ENV=production\nAPI_KEY="${KEY}"\n`;
const FILE = { kind: "path", path: ".env" } as const;

const forget = (session: Session, what, dryRun = false) => session.call("forget", { what, dryRun });
const messagesOf = ({ warnings }) => warnings.map(({ message }) => message).join("\n");
const assertGone = (session: Session, text: string) => assertNoTrace(session.env.CHECKPOINT_HOME, [text]);

describe("a quote of a forgotten file", () => {
  const isQuoted = (file: string | Buffer, log: string) => {
    const quotes = new Quotes();
    quotes.addFile(Buffer.from(file));
    return quotes.areIn(Buffer.from(log));
  };
  const json = JSON.stringify;

  for (const [form, file, log] of [
    ["with line numbers", ENV, json(`     1\tNODE_ENV=x\n     2\tAPI_KEY="${KEY}"`)],
    ["in part", ENV, json(`it ends in ${KEY.slice(-14)}`)],
    ["in JSON within JSON", 'PASSWORD=a"b\\nc\td7&e', json(json('a"b\\nc\td7&e'))],
    ["with escaped letters", "pass: päß&wört", String.raw`"p\u00e4\u00df\u0026w\u00f6rt"`],
    ["as a password alone", "DB_PASSWORD=swordfish\nA=1", json("It is swordfish.")],
    ["as the password of an address", "URL=postgres://me:hunter2@host/db", json("hunter2")],
    ["as a short line", "PIN=1234\nA=1", json("PIN=1234")],
    ["as the file's only word", "swordfish\n", json("swordfish")],
    [
      "as a sentence",
      "Notes\nWe buy the other firm in the spring, so tell no one\n",
      json("the other firm in the spring, so tell no one"),
    ],
    ["as a PIN alone", "CARD_PIN=482913\nA=1", json("It is\n482913.")],
    ["as a PIN after an escape", "PASSWORD=482913\nA=1", String.raw`"\u0022482913\u0022"`],
    ["as a number that may be a code", "DOOR_CODE=482913\nA=1", json("482913")],
    ["under a name that starts like an amount's", "MS_PASSWORD=482913\nA=1", json("482913")],
    ["as a password that ends like a switch", "PASSWORD=пароль1\nA=1", json("пароль1")],
    ["as a long number", "MERCHANT=4829137765019284\nA=1", json("4829137765019284")],
    ["as a password in camel case", "DB_PW=myDogRex\nA=1", json("myDogRex")],
    ["as a user's password", "alice:myDogRex\nbob:x", json("myDogRex")],
    ["as a password in a comment", "# The old password was myDogRex\nA=1", json("myDogRex")],
    ["as a plain password of a local address", "URL=redis://me:swordfish@127.0.0.1", json("swordfish")],
    ["as a password among settings", "DSN=Server=db;Password=myDogRex", json("myDogRex")],
    ["as a password that starts like a placeholder", "PASSWORD=password91x\nA=1", json("password91x")],
    ["as a key of letters alone", "STRIPE=kQzRvbTxLmwPaHd\nA=1", json("kQzRvbTxLmwPaHd")],
    ["under a name with a digit", "S3_SECRET=swordfish\nA=1", json("swordfish")],
    ["from UTF-16", Buffer.from(`\ufeff${ENV}`, "utf16le"), json(KEY)],
  ] as const)
    it(`is found ${form}`, () => assert.ok(isQuoted(file, log)));

  for (const [line, log] of [
    ["HOST=127.0.0.1", "Run it with HOST=127.0.0.1"],
    ["API_URL=http://127.0.0.1:3000", "Listening on 127.0.0.1"],
    ["KEYCLOAK_URL=http://127.0.0.1:8080", "curl http://127.0.0.1:8080"],
    ["TIMEOUT=300000", "It waits 300000 ms"],
    ["S3_TIMEOUT=300000 # five minutes", "It waits 300000 ms"],
    ["MAX_TOKENS=100000", "Up to 100000 rows"],
    ["PIN=482913", "At 1748291377, in 48 files of 2913"],
    ['export STRATEGY="roundRobin"', "function roundRobin() {}"],
    ["# Read by loadSettings at the start", "function loadSettings() {}"],
    ["PASSWORD=password", "Reset the password. The example has PASSWORD=password"],
    ["API_KEY=your-api-key-here", "Put your-api-key-here"],
    ["DATABASE_URL=postgres://postgres:postgres@localhost/db", "Start postgres"],
  ])
    it(`is not found in what is no secret of ${line}`, () =>
      assert.equal(isQuoted(`${line}\n${ENV}`, json(log)), false));

  it("is not found in the value of a setting whose name only has the letters of a PIN", () => {
    const file = "SHIPPING_MODE=default\nMAPPING=content\n";
    assert.equal(isQuoted(file, JSON.stringify({ permissionMode: "default", content: "" })), false);
    assert.ok(isQuoted("SIM_PIN=swordfish\nA=1", json("swordfish")));
  });

  it("is not found in the everyday words that the file has too", () => {
    const file = `[default]\nDEBUG=true\n${ENV}DATABASE_URL=postgres://localhost:5432/shop\n# See the documentation\n`;
    const log =
      "By default, production reads API_KEY and DATABASE_URL from localhost. Documentation helps: DEBUG=true.";
    assert.equal(isQuoted(file, json(log)), false);
  });
});

describe("forgetting a file", () => {
  const open = useEngine();

  it("purges the transcripts from when it was quoted, and copies that log no more", async () => {
    const session = open({ ".env": ENV });
    const [reader, other] = [loggingAgent(session, "reader"), loggingAgent(session, "other")];
    const early = await reader.turn("Nothing yet");
    const ends = [await reader.turn(`2\tAPI_KEY="${KEY}"`), await reader.turn(noise(PIECE_SIZE))];
    other.log("", { command: "grep process.env .env.example" });
    await other.turn("Do not commit files that hold secrets (.env, credentials.json)");
    session.remove(".env");

    const plan = await forget(session, FILE, true);
    assert.equal(
      describeSecret(FILE, plan),
      "1 stored version of .env, held by 8 checkpoints, and 2 transcripts",
    );
    assert.match(
      messagesOf(plan),
      /Transcripts of session reader quote it[^]*Not purged: transcripts of 2 sessions/,
    );
    assert.deepEqual({ ...(await forget(session, FILE)), applied: false }, plan);
    for (const { id } of ends) assert.equal((await session.call("show", { ref: id })).sizeBytes, 0);
    assert.ok(await hasCopy(session, early));

    await reader.turn("Go on");
    await reader.fork("fork").turn("Go on too");
    await other.turn("Go on");
    assert.deepEqual(await copyAt(session), other.bytes());
    assertNoTrace(
      session.env.CHECKPOINT_HOME,
      [KEY],
      ends.map(({ transcript }) => transcript!.hash),
    );
    assert.equal((await session.call("verify")).ok, true);
  });

  it("names a few of many sessions, briefly, and says what their turns lose", async () => {
    const session = open({ ".env": ENV });
    for (let count = 0; count < 6; count++) await loggingAgent(session, randomUUID()).turn(KEY);
    const [line] = /^Transcripts of .*/m.exec(messagesOf(await forget(session, FILE, true)))!;
    assert.match(line, /^Transcripts of 6 sessions \(([\w-]{13}(, )?){3} and 3 more\) quote it/);
    assert.match(line, /can no longer be rewound with their conversation/);
  });

  it("finds a quote that lies across two pieces, and one of an old version", async () => {
    const session = open({ ".env": ENV });
    await session.save();
    session.write({ ".env": "ROTATED=1" });
    const agent = loggingAgent(session);
    fs.writeFileSync(agent.path, " ".repeat(PIECE_SIZE - 8) + KEY.slice(0, 18));
    await agent.turn("Done");
    assert.equal((await forget(session, FILE)).transcripts, 2);
  });

  it("purges a transcript whose tool call names it, whatever form its text has there", async () => {
    const session = open({ ".env": ENV });
    const encoded = Buffer.from(ENV).toString("hex");
    const agent = loggingAgent(session);
    agent.log(encoded, { input: { command: 'echo "Reading" && xxd -p\n.env' } });
    await agent.turn("Done");
    await forget(session, FILE);
    assertGone(session, encoded);
  });

  it("purges the quotes of a file that no save has stored", async () => {
    const session = open({ ".env": ENV, ".checkpointignore": ".env" });
    await loggingAgent(session).turn(KEY);
    assert.equal(describeSecret(FILE, await forget(session, FILE)), "1 transcript that may hold .env");
    assertGone(session, KEY);
  });

  it("copies no log that could not be searched to its end", async () => {
    const session = open({ ".env": ENV });
    const [working, uncopied] = [loggingAgent(session, "working"), loggingAgent(session, "uncopied")];
    await session.call("setConfig", { key: "agents.transcripts", value: "off" });
    await uncopied.turn(KEY);
    await session.call("setConfig", { key: "agents.transcripts", value: null });
    await working.turn("Nothing yet");
    await working.begin();
    working.log(KEY);
    session.remove(".env");
    assert.match(messagesOf(await forget(session, FILE)), /No more transcripts of session working are/);
    await working.end();
    await uncopied.turn("Resumed");
    assertGone(session, KEY);
  });

  it("copies no log that quotes it later, even once the file has changed", async () => {
    const session = open({ ".env": ENV });
    const [known, other] = [loggingAgent(session, "known"), loggingAgent(session, "other")];
    await known.turn("Nothing yet");
    await forget(session, FILE);
    const agents = [known, loggingAgent(session, "new")];
    for (const agent of agents) await agent.turn(KEY);
    assert.ok(await hasCopy(session, await other.turn("It only names .env")));
    session.write({ ".env": "ROTATED=1" });
    for (const agent of agents) await agent.turn("Go on");
    assertGone(session, KEY);
  });

  it("names the sessions whose prompts quote it", async () => {
    const session = open({ ".env": ENV });
    await loggingAgent(session, "typed").turn("Done", `Use ${KEY}`);
    assert.match(messagesOf(await forget(session, FILE)), /Not purged: prompts or messages of session typed/);
  });
});

describe("forgetting a session", () => {
  const open = useEngine();
  const named = (session: string) => ({ kind: "session", session });

  it("purges the copies that continue its log, now and later", async () => {
    const session = open({ a: "0" });
    const [first, other] = [loggingAgent(session, "first"), loggingAgent(session, "other")];
    await first.turn(`${KEY} ${noise(PIECE_SIZE)}`);
    const [rewritten, late] = [first.fork("rewritten"), first.fork("late")];
    await rewritten.turn("Go on");
    const unrelated = await other.turn("Something else");
    assert.match(messagesOf(await forget(session, named("first"))), /session rewritten continue or quote/);
    for (const agent of [first, rewritten, late]) await agent.turn("And on");
    assertGone(session, KEY);
    assert.ok(await hasCopy(session, unrelated));
  });

  it("knows opencode's copy, whose ids end otherwise, and takes no id that every log has for a copy", async () => {
    const session = open({ a: "0" });
    const [first, copy, other] = ["first", "copy", "other"].map((id) => loggingAgent(session, id));
    first.log(KEY, { uuid: undefined, id: "msg_b7a1c2d3e001AbCdEfGhIjKlMn" });
    copy.log(KEY, { uuid: undefined, id: "msg_b7a1c2d3e001AbCdEfGh0f0f0f" });
    for (const agent of [first, copy, other]) {
      agent.log("Context", { id: "d04923d38bb0f6017037e74183378ef4" });
      await agent.turn("Go on");
    }
    await forget(session, named("first"));
    assertGone(session, KEY);
    assert.deepEqual(await copyAt(session), other.bytes());
  });

  it("knows a copy of a log in an unknown format by its start", async () => {
    const session = open({ a: "0" });
    const [first, copy] = [loggingAgent(session, "first"), loggingAgent(session, "copy")];
    for (const agent of [first, copy]) {
      fs.writeFileSync(agent.path, `Begun at noon\n${KEY}\n`);
      await agent.turn("Go on");
    }
    await forget(session, named("first"));
    assertGone(session, KEY);
  });

  it("purges a later session's copies from when they quote its prompt", async () => {
    const session = open({ a: "0" });
    await loggingAgent(session, "first").turn("Done", `Log in with ${KEY}`);
    const next = loggingAgent(session, "next");
    const early = await next.turn("Nothing yet");
    await next.turn(`The brief: "Log in with ${KEY}"`);
    await forget(session, named("first"));
    assertGone(session, KEY);
    assert.ok(await hasCopy(session, early));
  });

  it("leaves the conversation that it was forked from, and that one's other forks", async () => {
    const session = open({ a: "0" });
    const parent = loggingAgent(session, "parent");
    await parent.turn(noise(PIECE_SIZE));
    const [child, sibling] = [parent.fork("child"), parent.fork("sibling")];
    await child.turn(KEY);
    await sibling.turn("Go on");
    await forget(session, named("child"));
    assertGone(session, KEY);
    for (const agent of [parent, sibling]) {
      await agent.turn("And on");
      assert.ok((await copyAt(session)).equals(agent.bytes()));
    }
    assert.equal((await session.call("verify")).ok, true);
  });
});
