import assert from "node:assert/strict";
import { carryEdits } from "../../src/history/commit/carry-edits";
import { messageOfFiles, messageOfTurns } from "../../src/history/commit/draft-message";
import type { LineEdit } from "../../src/model/diff-results";
import { messageIn, textToEdit } from "../../src/model/wording/commit";
import { lines } from "./commit-rig";

const carry = (head: string, before: string, after: string, edits: LineEdit[] | null = null) =>
  carryEdits(Buffer.from(head), {
    before: Buffer.from(before),
    after: Buffer.from(after),
    edits,
  })?.toString();

describe("carrying an agent's edits onto HEAD", () => {
  // HEAD, then with the user's edits, then with the agent's too, and what is committed. `_` is a blank line.
  const CASES: [string, string, string, string, string?][] = [
    ["an edit beside the user's", "a b c", "a B c", "a B Z", "a b Z"],
    ["a line added after the user's", "a c", "a u c", "a u z c", "a z c"],
    ["a line added before the user's", "a c", "a u c", "a z u c", "a z c"],
    ["a line added where the user deleted one", "a b c", "a c", "a z c", "a b z c"],
    ["an edit beside the user's deletion", "a b c", "a c", "a Z", "a b Z"],
    ["a deletion around the user's", "a b c d e", "a b d e", "a e", "a c e"],
    ["a replacement of the user's line", "a x c", "a y c", "a z c", "a z c"],
    ["a deletion of the user's version of a line", "a x c", "a y c", "a c", "a c"],
    ["a deletion of a line that only the user had", "a c", "a u v c", "a v c", "a c"],
    ["a change that HEAD has", "a z b c", "a b c u", "a z b c u", "a z b c"],
    ["a change that HEAD has in part", "a z b c", "a b c", "a z b c y", "a z b c y"],
    ["a change that HEAD has, with more beside it", "a z w c", "a x c", "a z c", "a z w c"],
    [
      "an addition beside the user's, with a blank line between",
      "a _ c",
      "a _ u _ c",
      "a _ u z _ c",
      "a z _ c",
    ],
    ["a line amid the user's", "a c", "a u v c", "a u z v c"],
    ["an edit of one of the user's lines", "a c", "a u v c", "a u z c"],
  ];
  for (const [name, ...texts] of CASES)
    it(`${texts[3] ? "takes" : "refuses"} ${name}`, () => {
      const [head, before, after, expected] = texts.map((text) => lines(text ?? "").replaceAll("_", ""));
      assert.equal(carry(head, before, after), expected);
    });

  it("does not add a block twice that a diff would place elsewhere", () => {
    const edits = [{ beforeStart: 1, beforeCount: 0, afterStart: 1, afterCount: 2 }];
    assert.equal(
      carry(lines("a t z t b"), lines("a t b u"), lines("a t z t b u"), edits),
      lines("a t z t b"),
    );
  });

  it("leaves out the user's last line, to which the agent gave an ending", () => {
    assert.equal(carry("a", "a\nmine", "a\nmine\nz\n"), "a\nz\n");
  });

  it("gives new lines HEAD's endings", () => {
    assert.equal(carry("a\nb\n", "u\r\na\r\nb\r\n", "u\r\na\r\nz\r\nb\r\n"), "a\nz\nb\n");
    assert.equal(carry("a\r\nb\r\n", "a\nb\n", "a\nz\n"), "a\r\nz\r\n");
  });

  it("commits exactly the agent's part of every mix of edits to four lines", () => {
    const base = ["a", "b", "c", "d"];
    const acts = [
      (line: string) => [line],
      () => [],
      (line: string) => [`${line}2`],
      (line: string) => [`${line}0`, line],
    ];
    for (let mix = 0; mix < 7 ** 4; mix++) {
      // 0 leaves a line alone, 1 to 3 are the user's acts, and 4 to 6 the agent's.
      const choices = base.map((_, at) => Math.floor(mix / 7 ** at) % 7);
      const partsWith = (isTaken: (choice: number) => boolean) =>
        base.map((line, at) => acts[isTaken(choices[at]) ? ((choices[at] - 1) % 3) + 1 : 0](line));
      const [before, after] = [partsWith((each) => each < 4), partsWith(() => true)];
      const edits = choices.flatMap((choice, at) => {
        const [beforeStart, afterStart] = [before, after].map((parts) => parts.slice(0, at).flat().length);
        const counts = { beforeCount: Number(choice !== 6), afterCount: Number(choice !== 4) };
        return choice < 4 ? [] : { beforeStart, afterStart, ...counts };
      });
      const text = (parts: string[][]) => lines(parts.flat().join(" "));
      const result = carry(text([base]), text(before), text(after), edits);
      // An edit on both sides of a line that the user deleted replaces that line too.
      const isAround = /[45]1+[456]/.test(choices.join(""));
      if (!isAround) assert.equal(result, text(partsWith((each) => each >= 4)), choices.join());
    }
  });
});

describe("a commit's drafted message", () => {
  const files = [{ path: "a.js", kind: "modified" as const }];
  const draftOf = (prompt: string | null, reply: string | null = null) =>
    messageOfTurns([{ prompt, reply }], files);

  for (const [prompt, reply, subject] of [
    [
      "ok, can you please add retries to the upload client? It fails a lot.",
      null,
      "Add retries to the upload client",
    ],
    ["yes", "Done. I've renamed the helper to `retry`.\n\nTests pass.", "Renamed the helper to `retry`"],
    ["why does the build fail?", "Fixed a typo in the Makefile.", "Fixed a typo in the Makefile"],
    [
      "Move the parser into a package of its own, so that the server and the command line can share it",
      null,
      "Move the parser into a package of its own",
    ],
    ["fooBar should return null", null, "fooBar should return null"],
    ["修复登录错误", null, "修复登录错误"],
    [null, null, "Update a.js"],
  ])
    it(`has the subject "${subject}"`, () => assert.equal(draftOf(prompt, reply).split("\n")[0], subject));

  it("repeats no subject, and wraps and limits the rest", () => {
    assert.equal(draftOf("add a test.", "It passes.\0"), "Add a test\n\nIt passes.");
    const body = draftOf("Add a test", "word ".repeat(2000)).split("\n");
    assert.ok(body.length < 25 && body.every((line) => line.length <= 72));
    assert.equal(body.at(-1), "…");
  });

  it("counts files whose names do not fit on a line", () => {
    assert.equal(messageOfFiles([{ path: "a\nb", kind: "added" }]), "Add 1 file");
  });

  it("comes back from editing with its # lines, and without the notes", () => {
    const message = draftOf(
      "Fix the crash\n#12 has the trace\n# ------------------------ >8 ------------------------\nlast",
    );
    const draft = {
      files: [{ path: "a\nb", kind: "added" as const }],
      branch: "main",
      message,
      plainMessage: "",
      digest: "",
      warnings: [],
    };
    const text = textToEdit(message, draft, "How to.");
    assert.match(message, /\n#12 has the trace\n.*\nlast$/);
    assert.equal(messageIn(text.replaceAll("\n", "\r\n")), message);
    assert.equal(messageIn(text.replace(/# -+ >8 -+\n(?=# Only)/, "")), message);
  });
});
