import assert from "node:assert/strict";
import fc from "fast-check";
import { CheckpointError } from "../../src/model/errors";
import { inEditorWords } from "../../src/model/wording/remedy-buttons";
import { parseRemoteUrl } from "../../src/remotes/remote-url";

function refusalOf(text: string): string {
  try {
    return assert.fail(`Accepted as ${parseRemoteUrl(text).url}`);
  } catch (error) {
    if (!(error instanceof CheckpointError)) throw error;
    assert.equal(error.code, "INVALID_INPUT");
    return `${error.message} ${error.hint} ${inEditorWords(error.advice)}`;
  }
}

describe("A remote's URL", () => {
  it("has one spelling, which parses to the same", () => {
    const spellings = {
      " file:/mnt//backup/./?project=default ": "file:///mnt/backup",
      "file://localhost/mnt/a b/me@12:00?project=web": "file:///mnt/a%20b/me@12:00?project=web",
      "file:///mnt/12:00/me@home": "file:///mnt/12:00/me@home",
      "file:///": "file:///",
      "/mnt/a b/50%#1/": "file:///mnt/a%20b/50%25%231",
      "/mnt/backup?project=web": "file:///mnt/backup?project=web",
      "postgresql://ann@DB.example:5432/work?sslmode=require&project=a":
        "postgres://ann@db.example/work?project=a&sslmode=require",
      "postgres://ann%40corp@[::1]:6000/": "postgres://ann%40corp@[::1]:6000",
      "postgres://%2Frun%2FPg/work": "postgres://%2Frun%2FPg/work",
      "REDIS://cache.example:6379/0?prefix=team%3Aa": "redis://cache.example?prefix=team:a",
      "rediss://cache.example/2?cacert=/secrets/a+b%26.pem":
        "rediss://cache.example/2?cacert=/secrets/a%2Bb%26.pem",
    };
    for (const [typed, url] of Object.entries(spellings)) {
      assert.equal(parseRemoteUrl(typed).url, url);
      assert.deepEqual(parseRemoteUrl(url), parseRemoteUrl(typed));
    }
  });

  it("gives each backend its settings", () => {
    const settingsOf = (text: string) =>
      JSON.parse(JSON.stringify({ ...parseRemoteUrl(text), url: undefined }));
    assert.deepEqual(settingsOf("file:///mnt/a%20b"), {
      kind: "file",
      project: "default",
      directory: "/mnt/a b",
    });
    assert.deepEqual(settingsOf("postgres://a%40b@[::1]/my%20db?sslrootcert=system&sslcert=/c&sslkey=/k"), {
      ...{ kind: "postgres", project: "default", host: "::1", port: 5432, user: "a@b", database: "my db" },
      ...{ sslMode: "verify-full", tls: { cert: "/c", key: "/k" } },
    });
    assert.deepEqual(settingsOf("rediss://cache.example:7000/3?expiry=30d&user=ann&project=web&cacert=/ca"), {
      ...{ kind: "redis", project: "web", host: "cache.example", port: 7000, user: "ann", database: 3 },
      ...{ prefix: "checkpoint", expiryMs: 30 * 86_400_000, tls: { ca: "/ca" } },
    });
  });

  it("may hold no password, and the refusal names the ways out", () => {
    for (const text of [
      "postgres://ann:hunter2@db.example/work",
      "postgres://ann:12/hunter2@db.example/work",
      "postgres://ann:12?hunter2=@db.example",
      "postgres://ann:#hunter2@db.example",
      "postgres://db.example?password=hunter2",
      "postgres://db.example?project=a&SSLPassword=hunter2",
      "redis://:hunter2@cache.example",
      "redis://hunter2@cache.example",
      "file://ann:hunter2@server/share",
      "mysql://ann:hunter2@db.example",
    ]) {
      assert.match(refusalOf(text), /CHECKPOINT_PASSWORD_<NAME>.*Checkpoint: Set Remote Password/, text);
      assert.doesNotMatch(refusalOf(text), /hunter2/);
    }
  });

  it("is refused whatever characters its password has", () => {
    fc.assert(
      fc.property(fc.constantFrom("postgres", "redis"), fc.string(), fc.string(), (scheme, start, end) => {
        assert.doesNotMatch(refusalOf(`${scheme}://ann:${start}hunter2${end}@db.example/1`), /hunter2/);
      }),
    );
  });

  it("is refused by its fault, without its values", () => {
    const faults = {
      hunter2: /not a valid URL/,
      "host=db password=hunter2": /not a valid URL/,
      "ann:hunter2@db.example": /starts with file:/,
      "https://hunter2.example": /starts with file:/,
      "file:hunter2": /absolute path/,
      "file:///hunter2%00": /% escape/,
      "file:///hunter2#1": /%23/,
      "file:///a?expiry=hunter2": /"expiry".*takes project/,
      "postgres:///hunter2": /names no server/,
      "postgres://db?%70assword=hunter2": /"password"/,
      "postgres://db?hunter2": /one of its parameters/,
      "postgres://db?host=hunter2": /"host"/,
      "postgres://db?sslmode=hunter2": /verify-full/,
      "postgres://db?sslmode=verify-ca": /sslrootcert/,
      "postgres://db?sslmode=require&sslrootcert=system": /needs sslmode=verify-full/,
      "postgres://db?sslrootcert=hunter2": /absolute path/,
      "postgres://db?sslcert=/hunter2": /both/,
      "postgres://db?project=a&project=hunter2": /twice/,
      "redis://hunter2/1@cache": /%40/,
      "redis://cache/hunter2": /number of a database/,
      "redis://cache?expiry=hunter2": /30d/,
      "redis://cache?prefix=hunter2{": /prefix/,
      "redis://cache?cacert=/hunter2": /rediss:/,
      "redis://cache?project=": /no value/,
    };
    for (const [text, reason] of Object.entries(faults)) {
      assert.match(refusalOf(text), reason, text);
      assert.doesNotMatch(refusalOf(text), /hunter2/);
    }
  });

  it("names only a project that is safe as a file name and in a key pattern", () => {
    for (const name of ["Web", "..", "a/b", "a.", "a*", "a:b", "a}", "é", "a b", "a".repeat(65)])
      assert.match(refusalOf(`file:///a?project=${encodeURIComponent(name)}`), /project name/, name);
    assert.equal(parseRemoteUrl("file:///a?project=web_2.0-b").project, "web_2.0-b");
  });
});
