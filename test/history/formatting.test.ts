import assert from "node:assert/strict";
import { format } from "prettier";
import { traceInto, traceOfAll } from "../../src/history/line-trace";

function written(before: string, after: string) {
  const lines = after.split("\n");
  return [...traceInto(traceOfAll(lines), before.split("\n")).written.open.keys()].map((at) => lines[at]);
}

describe("comparing beyond layout", () => {
  it("finds no new line in source that a formatter has laid out otherwise", async () => {
    const source = `import { first, second } from "./numbers";
type Choice = "only" | "paths" | "formerPath" | "ignored" | "git" | "byAgent";

export function run(items: Item[], choice: Choice, options: Options): Result {
  if (items.length === 0) return null;
  for (const item of items) {
    if (item.isEmpty) {
      return null;
    }
  }
  const names = items.filter((item) => item.name !== "it's").map(({ name }) => name);
  return writeAll(names, "restore", choice, options.activity, async () => {
    return isReady(first) && isReady(second) && options.mayStart && !options.isPaused;
  });
}
`;
    const style = {
      printWidth: 50,
      tabWidth: 4,
      semi: false,
      singleQuote: true,
      arrowParens: "avoid",
    } as const;
    const other = await format(source, { parser: "typescript", ...style });
    assert.ok(other.split("\n").length > 35);
    assert.deepEqual([written(source, other), written(other, source)], [[], []]);
  });

  const changes = [
    ["x = (a + b) * c", "x = a + b * c"],
    ['say("a b")', 'say("a  b")'],
    ['x = y ? "a" : b', "x = y ? a : b"],
    ["f(a, b)", "f(a b)"],
    ["if (a && b) {", "if (a) {"],
    ["f(a,\n  b)", "f(a, c)"],
  ];
  for (const [before, after] of changes)
    it(`takes ${after} for a change`, () => assert.deepEqual(written(before, after), [after]));

  it("overlooks the quotes of a property and brackets around a whole value", () => {
    assert.deepEqual(written(`x = (a + b);\ny = { "a": 1, 'b': 2 };`, "x = a + b;\ny = { a: 1, b: 2 };"), []);
  });

  it("follows a paragraph that is wrapped again", () => {
    assert.deepEqual(written("It's one\ntwo, and it's\nthree.", "It's one two,\nand it's three.\nFour."), [
      "Four.",
    ]);
  });
});
