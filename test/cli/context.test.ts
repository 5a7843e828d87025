import assert from "node:assert/strict";
import * as fs from "node:fs";
import { useCli } from "../support/cli";

describe("command line: --context", () => {
  const setUp = useCli();
  const text = '\ufeff{\r\n  // Where we are.\r\n  "workflow": { "phase": "設計", },\r\n}\r\n';
  const encodings = {
    "UTF-8": Buffer.from(text),
    "UTF-16LE": Buffer.from(text, "utf16le"),
    "UTF-16BE": Buffer.from(text, "utf16le").swap16(),
  };

  for (const [name, bytes] of Object.entries(encodings)) {
    it(`accepts ${name} with a BOM, CRLF, comments and trailing commas`, () => {
      const { cli } = setUp({ "context.json": bytes });
      assert.equal(cli.json(["save", "--context", "context.json"]).workflow.phase, "設計");
    });
  }

  it("stores agent context and channels", () => {
    const { cli } = setUp();
    const channels = { plan: { steps: [1, null, { done: true }] } };
    const input = JSON.stringify({
      agent: { name: "claude", tasks: [{ title: "Log in", status: "Done" }] },
      channels,
    });
    const saved = cli.json(["save", "--context", "-"], { input });
    assert.deepEqual(
      [saved.agent.tasks, saved.channels],
      [[{ title: "Log in", status: "completed" }], channels],
    );
  });

  const malformed: Record<string, [string | Buffer, RegExp]> = {
    "a syntax error": [
      '{\r\n  "workflow": {}\r\n  "agent": {}\r\n}',
      /comma expected at line 3, column 3\.$/,
    ],
    "a second value": ["{} {}", /end of file expected at line 1, column 4/],
    "no text": [" \n", /is empty/],
    "a list": ["[]", /context/],
    "an unknown field": ['{"workflow": {"phaze": "x"}}', /phaze/],
    "a wrong type": ['{"workflow": {"step": {"index": "1", "total": 2}}}', /workflow\.step\.index/],
    "bytes that are not text": [Buffer.from([0x7b, 0xc3, 0x28, 0x7d]), /not valid UTF-8/],
    "endless nesting": ["[".repeat(200_000), /more than 100 levels/],
    "more than 10 MB": [Buffer.alloc(10 * 1024 * 1024 + 1, " "), /larger than 10 MB/],
  };
  for (const [name, [input, expected]] of Object.entries(malformed)) {
    it(`refuses ${name} and saves nothing`, () => {
      const { cli, scratch } = setUp();
      assert.match(cli.error(["save", "--context", "-"], 2, { input }).message, expected);
      assert.equal(fs.existsSync(scratch.env.CHECKPOINT_HOME), false);
    });
  }

  it("names a file that is missing or is a folder", () => {
    const { cli } = setUp({ "src/": "" });
    assert.match(cli.error(["save", "--context", "gone.json"], 2).message, /"gone\.json" does not exist/);
    assert.match(cli.error(["save", "--context", "src"], 2).message, /"src" cannot be read/);
  });
});
