import assert from "node:assert/strict";
import { join } from "node:path";
import ts from "typescript";
import * as z from "zod";
import {
  ERASED,
  mapReferences,
  mentions,
  referencesOf,
  refersTo,
  refersToSized,
} from "../../src/store/encoding/references";

describe("a schema's references", () => {
  const [a, b, c, d] = ["a", "b", "c", "d"].map((digit) => digit.repeat(64));
  const shape = z.object({
    digest: z.string(),
    list: z.array(z.tuple([z.string(), refersTo("channel")])),
    event: z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("none"), tree: z.string() }),
      z.object({ kind: z.literal("some"), tree: refersTo("tree").nullable() }),
    ]),
    either: z.array(z.number()).or(refersTo("paths")),
    sized: refersToSized("transcript").optional(),
    weak: mentions("file"),
  });
  const value = {
    weak: a,
    digest: a,
    list: [["name", a]],
    event: { kind: "some", tree: b },
    either: c,
    sized: { hash: d, size: 7 },
  };

  it("are found at any depth, without the weak ones", () => {
    const found = (each) => referencesOf(shape, each).map(({ kind, hash, size }) => [kind, hash, size]);
    assert.deepEqual(found(value), [
      ["channel", a, undefined],
      ["tree", b, undefined],
      ["paths", c, undefined],
      ["transcript", d, 7],
    ]);
    assert.deepEqual(found({ weak: a, list: [], event: { kind: "none", tree: b }, either: [1] }), []);
  });

  it("are replaced in a copy that keeps the order of its keys", () => {
    const before = JSON.stringify(value);
    assert.equal(mapReferences(shape, value, { replace: ({ hash }) => hash }), value);
    assert.equal(
      JSON.stringify(mapReferences(shape, value, { replace: () => null })),
      JSON.stringify({
        weak: ERASED,
        digest: a,
        list: [["name", ERASED]],
        event: { kind: "some", tree: null },
        either: ERASED,
      }),
    );
    assert.equal(JSON.stringify(value), before);
  });

  it("are not guessed at in a kind of schema that could hide one", () => {
    const lazy = z.lazy(() => refersTo("tree"));
    assert.throws(() => referencesOf(lazy, a), /type "lazy"/);
  });

  it("must all be declared, or the code does not compile", () => {
    const file = join(__dirname, "example.ts").replaceAll("\\", "/");
    const text = `
      import * as z from "zod";
      import { hashShape, referencesOf, refersTo } from "../../src/store/encoding/references";
      const good = z.object({ tree: refersTo("tree"), name: z.string() });
      referencesOf(good, null!);
      referencesOf(good.extend({ inner: z.array(z.object({ forgotten: hashShape.optional() })) }), null!);`;
    const options = { strict: true, skipLibCheck: true, types: [], module: ts.ModuleKind.Preserve };
    const host = ts.createCompilerHost(options);
    const { readFile } = host;
    host.readFile = (name) => (name === file ? text : readFile(name));
    const program = ts.createProgram([file], options, host);
    const errors = program.getSemanticDiagnostics(program.getSourceFile(file));
    assert.equal(errors.length, 1);
    assert.match(ts.flattenDiagnosticMessageText(errors[0].messageText, " "), /needsRefersTo: "forgotten"/);
  });
});
