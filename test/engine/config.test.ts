import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { DEFAULT_CONFIG } from "../../src/model/config";
import { parseRemoteUrl } from "../../src/remotes/remote-url";
import { useEngine, type Session } from "../support/engine";

const [MINUTE, DAY, MB] = [60_000, 86_400_000, 1024 ** 2];

const set = (session: Session, key: string, value: string) => session.call("setConfig", { key, value });

describe("sizes and times in settings", () => {
  const open = useEngine();

  async function withConfigFile() {
    const session = open({ a: "a" });
    await session.save();
    const store = await session.storePath();
    return { session, store, file: join(store, "config.json") };
  }

  it("reads each way of writing a unit", async () => {
    const session = open();
    const cases = {
      "retention.maxSize": {
        "750MB": 750 * MB,
        "750 m": 750 * MB,
        "1.5GiB": 1536 * MB,
        "9 bytes": 9,
        "0": 0,
      },
      "retention.maxAge": { "2w": 14 * DAY, "3 Weeks": 21 * DAY, "1min": MINUTE, "12 hrs": DAY / 2, off: 0 },
      "auto.interval": { "5m": 5 * MINUTE, "1w": 7 * DAY, "250ms": 250 },
    };
    for (const [key, values] of Object.entries(cases))
      for (const [text, value] of Object.entries(values)) {
        await set(session, key, text);
        assert.equal((await session.call("getConfig"))[key], value, text);
      }
  });

  it("takes no beginning of a size or an age for a smaller one", async () => {
    const session = open();
    for (const [key, text, value] of [
      ["retention.maxSize", "750 MB", 750 * MB],
      ["maxFileSize", "1.5GB", 1536 * MB],
      ["retention.maxAge", "100 days", 100 * DAY],
      ["retention.maxAge", "6 months", undefined],
    ] as const)
      for (let length = 1; length <= text.length; length++) {
        const typed = text.slice(0, length);
        await set(session, key, typed).then(
          (config) => assert.equal(config[key], value, typed),
          ({ code }) => assert.equal(code, "INVALID_INPUT"),
        );
      }
  });

  it("says what is missing or ambiguous, in overrides and a remote's expiry too", async () => {
    const session = open();
    const ambiguous = { message: /minutes or months/, hint: /1min.*30d/ };
    await assert.rejects(set(session, "retention.maxSize", "750"), { message: /no unit/, hint: /20MB/ });
    await assert.rejects(set(session, "retention.maxAge", "1m"), ambiguous);
    await assert.rejects(set(session, "retention.maxAge", "1M"), ambiguous);
    await assert.rejects(set(session, "retention.overrides", '[{"maxAge": "1m"}]'), ambiguous);
    await assert.rejects(set(session, "retention.overrides", '[{"maxAge": 7000}]'), /no unit/);
    const url = "redis://127.0.0.1?expiry=1m";
    await assert.rejects(session.call("addRemote", { name: "origin", url }), ambiguous);
    assert.equal(parseRemoteUrl(url)["expiryMs"], MINUTE, "a remote that was added earlier");
  });

  it("writes them to the config file with a unit, and does not round", async () => {
    const { session, file } = await withConfigFile();
    await set(session, "maxFileSize", "1048577B");
    await set(session, "retention.maxAge", "14d");
    await set(session, "retention.overrides", '[{"maxAge": "61min"}, {"maxAge": "off", "maxPerThread": 3}]');
    assert.deepEqual(JSON.parse(fs.readFileSync(file, "utf8")), {
      maxFileSize: "1048577B",
      "retention.maxAge": "2w",
      "retention.overrides": [{ maxAge: "61min" }, { maxAge: "off", maxPerThread: 3 }],
    });
  });

  it("reads a config file as people type it, and refuses a bare number there", async () => {
    const { session, file } = await withConfigFile();
    const typed = '\ufeff{\r\n// mine\r\n"Retention.MaxAge": "2w", "agents.prompts": "off", "later": 1,\r\n}';
    for (const encoding of ["utf8", "utf16le"] as const) {
      fs.writeFileSync(file, typed, encoding);
      const expected = { ...DEFAULT_CONFIG, "retention.maxAge": 14 * DAY, "agents.prompts": false, later: 1 };
      assert.deepEqual(await session.call("getConfig"), expected);
    }
    fs.writeFileSync(file, '{"retention.maxSize": 750}');
    await assert.rejects(session.call("prune"), /config\.json.*retention\.maxSize: "750" has no unit/);
  });

  const FORMAT_1 = {
    maxFileSize: 5_000_001,
    maxFiles: 900,
    "auto.settle": 250,
    "auto.interval": 0,
    "retention.maxAge": 14 * DAY,
    "retention.maxSize": 750,
    "retention.overrides": [{ thread: '"maxAge": 5,', maxAge: MINUTE, maxPerThread: 7 }],
  };

  it("migrates a store whose manifest was lost, of either format", async () => {
    const { session, store, file } = await withConfigFile();
    fs.writeFileSync(file, JSON.stringify(FORMAT_1));
    const ways = [
      () => session.call("verify", { repair: true }),
      async () => {
        fs.writeFileSync(file, JSON.stringify(FORMAT_1));
        fs.rmSync(join(session.client.registry.home, "registry"), { recursive: true });
        await session.save();
      },
      () => session.call("verify", { repair: true }),
    ];
    for (const remake of ways) {
      fs.rmSync(join(store, "store.json"));
      await remake();
      assert.deepEqual(await session.call("getConfig"), { ...DEFAULT_CONFIG, ...FORMAT_1 });
      assert.equal((await session.call("verify")).ok, true);
    }
  });

  it("keeps every value that format 1 stored", async () => {
    const { session, store, file } = await withConfigFile();
    fs.writeFileSync(file, JSON.stringify(FORMAT_1, null, 2));
    fs.writeFileSync(join(store, "store.json"), JSON.stringify({ format: 1, folder: session.folder }));
    assert.deepEqual(await session.call("getConfig"), { ...DEFAULT_CONFIG, ...FORMAT_1 });
  });
});
