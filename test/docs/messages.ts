// Every text that the product can show: the strings in its source and its manifest.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import manifest from "../../package.json";
import { root } from "../../scripts/setup/places.mjs";
import { inEditorWords } from "../../src/model/wording/remedy-buttons";
import { commandFor } from "../../src/model/wording/remedy-commands";
import { EVERY_REMEDY } from "../support/remedies";
import { filesIn } from "./pages";

/** `spell` prints a command line. Any other value is unknown until it runs. */
function printed(node: ts.Node) {
  const name = /^(?:\w+\.)?spell\("(\w+)"/.exec(node.getText())?.[1];
  return name ? `  checkpoint ${name}` : "VALUE";
}

function stringsIn(node: ts.Node, found: string[] = []) {
  if (ts.isStringLiteralLike(node) || ts.isJsxText(node)) found.push(node.text);
  else if (ts.isCallExpression(node) && printed(node) !== "VALUE") found.push(printed(node));
  else if (ts.isTemplateExpression(node)) {
    const rest = node.templateSpans.map(({ expression, literal }) => printed(expression) + literal.text);
    found.push(node.head.text + rest.join(""));
  }
  node.forEachChild((child) => void stringsIn(child, found));
  return found;
}

function valuesIn(json: unknown): string[] {
  if (typeof json === "string") return [json];
  return json && typeof json === "object" ? Object.values(json).flatMap(valuesIn) : [];
}

export const sources = [...filesIn("src", /\.tsx?$/), "scripts/demo/story.mjs"].map((path) => ({
  path,
  text: readFileSync(join(root, path), "utf8"),
}));

export const messages = [
  ...sources.flatMap(({ path, text }) =>
    stringsIn(ts.createSourceFile(path, text, ts.ScriptTarget.Latest, true)).map((text) => ({ path, text })),
  ),
  ...EVERY_REMEDY.flatMap((remedy) =>
    [commandFor(remedy), inEditorWords([remedy])].map((text) => ({
      path: `the remedy ${remedy.kind}`,
      text,
    })),
  ),
  ...valuesIn(manifest.contributes).map((text) => ({ path: "package.json", text })),
];
