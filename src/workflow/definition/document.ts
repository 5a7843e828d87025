import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type { Json } from "../../model/session-state";
import type { WorkflowDefinition } from "../../model/workflow";

const MAX_DEPTH = 64;
const MAX_PROBLEMS = 100;
const MAX_NAME = 200;

/** A name as it appears in a message: on one line, and short. */
export function quoted(name: string): string {
  return JSON.stringify(name.length > 60 ? `${name.slice(0, 60)}…` : name);
}

export function sameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}

/** JSON with comments, read as far as it can be. What is wrong is collected, with its place. */
export class Document {
  readonly root: Node | undefined;
  private readonly found: { offset: number; message: string }[] = [];
  /** Where the text is not JSON. */
  private readonly breaks: number[] = [];
  private readonly repeatedKeys = new Set<string>();

  constructor(readonly text: string) {
    const errors: ParseError[] = [];
    const options = { allowTrailingComma: true, allowEmptyContent: true };
    // Text pasted from a web page is often indented with no-break spaces.
    const spaced = text.replace(/^[ \t\u00a0]+/gm, (indent) => " ".repeat(indent.length));
    this.root = parseTree(this.withoutDeepValues(spaced), errors, options);
    for (const { error, offset } of errors.slice(0, MAX_PROBLEMS)) {
      const problem = printParseErrorCode(error).replace(/\B[A-Z]/g, " $&");
      this.reportBreak(
        offset,
        `This is not valid JSON: ${problem.toLowerCase()}. Check the commas, brackets and double quotes here.`,
      );
    }
  }

  /** Whether a syntax error or a repeat may have hidden a value of one of these keys. */
  mayHide(...keys: string[]): boolean {
    return this.breaks.length > 0 || keys.some((key) => this.repeatedKeys.has(key));
  }

  report({ offset }: { offset: number }, message: string): undefined {
    if (this.found.length < MAX_PROBLEMS) this.found.push({ offset, message });
    return undefined;
  }

  placeOf(offset: number): { line: number; column: number } {
    const before = this.text.slice(0, offset);
    const lineStart = Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1;
    return { line: (before.match(/\r\n?|\n/g)?.length ?? 0) + 1, column: offset - lineStart + 1 };
  }

  problems(): WorkflowDefinition["problems"] {
    return this.found
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, message }) => ({ ...this.placeOf(offset), message }));
  }

  /** An object's members. Of two keys with one identity, the first applies. */
  members(node: Node | undefined, what: string, identify = (key: string): string => key): Member[] {
    if (!node) return [];
    if (node.type !== "object") return this.report(node, `${what} must be an object. Write it in { }.`) ?? [];
    const members = new Map<string, Member>();
    for (const { children: [key, value] = [] } of node.children ?? []) {
      if (!key || !value) continue;
      const name = identify(String(key.value));
      if (members.has(name)) {
        this.repeatedKeys.add(name);
        this.report(key, `${quoted(String(key.value))} is given twice. Remove one.`);
      } else members.set(name, { name, key, value });
    }
    return [...members.values()];
  }

  /** An object with known keys, in any letter case. */
  fields<Key extends string>(
    node: Node | undefined,
    what: string,
    keys: readonly Key[],
  ): Partial<Record<Key, Node>> {
    const fields: Partial<Record<Key, Node>> = {};
    for (const { name, key, value } of this.members(node, what, (typed) => typed.trim().toLowerCase())) {
      const known = keys.find((candidate) => candidate === name);
      if (known) fields[known] = value;
      else
        this.report(
          key,
          `${what} has no key ${quoted(String(key.value))}. Use ${keys.join(", ")}, or remove it.`,
        );
    }
    return fields;
  }

  /** A lone value is reported, and still read as a list of one. */
  items(node: Node | undefined, what: string): Node[] {
    if (!node) return [];
    // A list that was never closed runs into the next key.
    const isKey = ({ offset, length }: Node): boolean => this.text.charAt(offset + length) === ":";
    const items = node.children ?? [];
    if (node.type === "array") return items.some(isKey) ? items.slice(0, items.findIndex(isKey)) : items;
    this.report(node, `${what} must be a list. Write it in [ ].`);
    return node.type === "string" || node.type === "object" ? [node] : [];
  }

  string(node: Node | undefined, what: string): string | undefined {
    if (!node) return undefined;
    return node.type === "string"
      ? String(node.value)
      : this.report(node, `${what} must be text. Write it in double quotes.`);
  }

  name(node: Node | undefined, what: string): string | undefined {
    const name = this.string(node, what)?.trim();
    if (!node || name === undefined || isName(name)) return name;
    return this.report(node, `${what} must be one line of 1 to ${MAX_NAME} characters. Correct it.`);
  }

  wholeNumber(node: Node | undefined, what: string, least: number): number | undefined {
    if (!node) return undefined;
    if (Number.isSafeInteger(node.value) && node.value >= least) return Number(node.value);
    return this.report(node, `${what} must be a whole number from ${least} up. Write it without quotes.`);
  }

  /** Any value, unless a part of it could not be read. */
  json(node: Node | undefined): Json | undefined {
    if (!node || this.breaks.some((at) => at >= node.offset && at < node.offset + node.length))
      return undefined;
    return this.valueOf(node);
  }

  private valueOf(node: Node): Json {
    if (node.type === "array") return this.items(node, "A value").map((item) => this.valueOf(item));
    if (node.type === "object")
      return Object.fromEntries(
        this.members(node, "A value").map(({ name, value }) => [name, this.valueOf(value)]),
      );
    if (node.type !== "number" || Number.isFinite(node.value)) return node.value as Json;
    return this.report(node, "This number is too large. Write it as text.") ?? null;
  }

  private reportBreak(offset: number, message: string): void {
    // One slip sets off several errors on its line.
    const last = this.breaks.at(-1);
    if (last === undefined || last > offset || /[\r\n]/.test(this.text.slice(last, offset)))
      this.report({ offset }, message);
    this.breaks.push(offset);
  }

  /** The parser recurses, so what lies too deep becomes a 0 of the same length. */
  private withoutDeepValues(text: string): string {
    const scanner = createScanner(text, true);
    const open: string[] = [];
    let kept = "";
    const blankTo = (end: number): string => kept + "0".padEnd(end - kept.length);
    for (scanner.scan(); scanner.getTokenOffset() < text.length; scanner.scan()) {
      const offset = scanner.getTokenOffset();
      const token = text.charAt(offset);
      if (token === "[" || token === "{") {
        if (open.push(token === "[" ? "]" : "}") !== MAX_DEPTH + 1) continue;
        kept += text.slice(kept.length, offset);
        if (this.breaks.length < MAX_PROBLEMS)
          this.reportBreak(offset, `This nests more than ${MAX_DEPTH} levels deep. Flatten it.`);
      } else if (token === open.at(-1)) {
        open.pop();
        if (open.length === MAX_DEPTH) kept = blankTo(offset + 1);
      }
    }
    return open.length > MAX_DEPTH ? blankTo(text.length) : kept + text.slice(kept.length);
  }
}

interface Member {
  name: string;
  key: Node;
  value: Node;
}

export function isName(name: string): boolean {
  return name !== "" && name.length <= MAX_NAME && !/\p{Cc}/u.test(name);
}
