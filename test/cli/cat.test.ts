import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { useCli } from "../support/cli";

describe("command line: cat", () => {
  const setUp = useCli();

  it("prints the stored bytes, or one JSON value", () => {
    const bytes = Buffer.from([0, 0xff, 0x0d, 0x0a, 0x1b]);
    const { cli, scratch } = setUp({
      "a.bin": bytes,
      "b.txt": "\ufeffé\r\n",
      empty: "",
      link: { link: "b.txt" },
    });
    cli.text(["save"]);
    scratch.remove("a.bin");
    assert.deepEqual(cli.run(["cat", "latest", "a.bin"]).bytes, bytes);
    assert.equal(cli.text(["cat", "latest", "empty"]), "");
    assert.equal(cli.text(["cat", "latest", scratch.path("link")]), "b.txt");
    assert.deepEqual(cli.json(["cat", "latest", "b.txt"]), {
      path: "b.txt",
      kind: "file",
      size: 7,
      encoding: "utf8",
      content: "\ufeffé\r\n",
    });
    const { encoding, content } = cli.json(["cat", "latest", "a.bin"]);
    assert.deepEqual([encoding, content], ["base64", bytes.toString("base64")]);
    assert.equal(cli.error(["cat", "latest", "never.txt"], 1).code, "UNKNOWN_PATH");
  });

  it("sends a large file whole through a pipe, and stops quietly when the reader leaves", async () => {
    const bytes = randomBytes(17 * 1024 * 1024 + 5);
    const { cli } = setUp({ "large.bin": bytes });
    cli.text(["save"]);
    assert.ok(cli.run(["cat", "latest", "large.bin"]).bytes.equals(bytes));
    assert.ok(Buffer.from(cli.json(["cat", "latest", "large.bin"]).content, "base64").equals(bytes));

    const child = cli.start(["cat", "latest", "large.bin"]);
    child.stdout.once("data", () => child.stdout.destroy());
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "close")]);
    assert.deepEqual([status, stderr], [0, ""]);
  });
});
