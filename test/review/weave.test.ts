// Code repeats its lines, so two diffs of it seldom agree. None of that may leave a stray brace waiting, or lose one.
import assert from "node:assert/strict";
import fc from "fast-check";
import { withoutCommitted } from "../../src/history/review/committed";
import { follow, type Author } from "../../src/history/review/follow";
import { waitingIn } from "../../src/history/review/hunks";
import { selected } from "../../src/history/review/selection";
import {
  fileOf,
  IDS_PER_CHANGE,
  isReviewed,
  isShown,
  mapParts,
  undone,
  weaveOf,
  type Weave,
} from "../../src/history/review/weave";
import { fromStored, toStored } from "../../src/engine/view/pending/stored-weave";
import { hashOf } from "../../src/store/encoding/hashing";
import { propertyOptions } from "../support/seeded";

const line = fc.constantFrom("}\n", "}\n", "\n", "  return null;\n", "unique", "unique");
const splice = fc.tuple(fc.nat(40), fc.nat(5), fc.array(line, { maxLength: 5 }));
const change = fc.array(splice, { minLength: 1, maxLength: 3 });
const history = fc.tuple(
  fc.array(line, { minLength: 5, maxLength: 30 }),
  fc.array(change, { minLength: 1, maxLength: 3 }),
);
const picks = fc.infiniteStream(fc.boolean());

class File {
  readonly texts: string[] = [];
  private readonly stored = new Map<string, Buffer>();
  private count = 0;
  weave: Weave;

  constructor([first, changes]) {
    this.texts.push(this.named(first, "old").join(""));
    this.weave = this.plain(this.texts[0]);
    for (const [at, splices] of changes.entries()) {
      this.texts.push(this.edited(splices, "agent"));
      this.weave = this.after(this.texts.at(-1), { kind: "agent", turn: `turn ${at}` });
    }
  }

  private named(lines: string[], author: string) {
    return lines.map((text) => (text === "unique" ? `${author} ${this.count++};\n` : text));
  }

  edited(splices, author: string) {
    const lines = this.texts.at(-1).split(/(?<=\n)/);
    for (const [at, count, added] of splices)
      lines.splice(at % (lines.length + 1), count, ...this.named(added, author));
    return lines.join("");
  }

  plain(text: string) {
    const [bytes, hash] = [Buffer.from(text), hashOf(text)];
    this.stored.set(hash, bytes);
    const entry = { kind: "file", mode: 0o644, hash, size: bytes.length } as const;
    return weaveOf({ path: "a", entry }, () => bytes, this.count++ * IDS_PER_CHANGE);
  }

  after(text: string, author: Author) {
    const weave = follow(this.weave, this.plain(text), author);
    assert.equal(textOf(weave, isShown), text);
    const stored = toStored(weave, "a", []);
    assert.deepEqual(
      toStored(
        fromStored(stored, ({ hash }) => this.stored.get(hash)),
        "a",
        [],
      ),
      stored,
    );
    return weave;
  }

  /** Some of its hunks. */
  choose(stream: Iterator<boolean>) {
    const hunks = hunksOf(this.weave);
    const chosen = hunks.filter(() => stream.next().value);
    const ids = new Set(chosen.flatMap(({ lines }) => lines.map(({ id }) => id)));
    return { isChosen: ({ id }) => ids.has(id) };
  }
}

const textOf = (weave: Weave, includes) => String(fileOf(weave, includes).content);
const hunksOf = (weave: Weave) => waitingIn(weave, true)?.hunks ?? [];
const check = (property) => fc.assert(property, propertyOptions(400));

describe("a file's weave, through random changes to lines that repeat", () => {
  it("keeps its reviewed text when some hunks are undone, by a write or by hand", () =>
    check(
      fc.property(
        history,
        picks,
        fc.constantFrom("write", "user"),
        (made, stream, kind: "write" | "user") => {
          const file = new File(made);
          const { isChosen } = file.choose(stream);
          const text = textOf(
            mapParts(file.weave, (lines) => undone(lines, isChosen)),
            isShown,
          );
          assert.equal(textOf(file.after(text, { kind }), isReviewed), file.texts[0]);
        },
      ),
    ));

  it("keeps its reviewed text when any earlier version is restored", () =>
    check(
      fc.property(history, fc.nat(), (made, pick) => {
        const file = new File(made);
        const weave = file.after(file.texts[pick % file.texts.length], { kind: "write" });
        assert.equal(textOf(weave, isReviewed), file.texts[0]);
      }),
    ));

  it("takes a commit of some hunks as reviewed", () =>
    check(
      fc.property(history, picks, (made, stream) => {
        const file = new File(made);
        const text = String(selected(file.weave, file.choose(stream).isChosen).after.content);
        const weave = withoutCommitted(file.weave, file.plain(file.texts[0]), file.plain(text));
        assert.deepEqual([textOf(weave, isReviewed), textOf(weave, isShown)], [text, file.texts.at(-1)]);
      }),
    ));

  it("has each of the user's lines in its reviewed text, and none that the user deleted", () =>
    check(
      fc.property(history, change, (made, splices) => {
        const file = new File(made);
        const text = file.edited(splices, "user");
        const reviewed = textOf(file.after(text, { kind: "user" }), isReviewed);
        assert.deepEqual(reviewed.match(/user \d+;/g), text.match(/user \d+;/g));
        // Of a line that an agent moved, the removal from its old place still waits.
        for (const { text: old, added, removed } of file.weave.body)
          if (old.startsWith("old") && !added && !removed && !text.includes(old))
            assert.ok(!reviewed.includes(old), old);
      }),
    ));
});
