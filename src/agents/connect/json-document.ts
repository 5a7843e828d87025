// Edits JSON with comments so that removing what was added gives back the same bytes.
// jsonc-parser's own `modify` reformats the lines around an edit, so only its tree is used.
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";
import { lineEndingOf, unusableFile } from "./files";

export type JsonPath = (string | number)[];

/** By path: null for what was made to hold an entry, and the blank inside a container that was found empty. */
export type Scaffolding = Record<string, string | null>;

const COMMENT_OR_COMMA = /\/\/[^\r\n]*|\/\*[\s\S]*?\*\/|,/g;
const endOf = (node: Node): number => node.offset + node.length;
const hasBreak = (text: string): boolean => /[\r\n]/.test(text);

export class JsonDocument {
  private root: Node | undefined;
  private readonly eol: string;

  constructor(
    private readonly file: string,
    public text: string,
    private readonly scaffolding: Scaffolding = {},
  ) {
    this.eol = lineEndingOf(text);
    this.parse();
  }

  valueAt(path: JsonPath): unknown {
    const node = this.find(path);
    return node && (getNodeValue(node) as unknown);
  }

  wasMade(path: JsonPath): boolean {
    return this.scaffolding[JSON.stringify(path)] === null;
  }

  /** Gives an absent key a value, which counts as scaffolding. */
  provide(path: string[], value: unknown): void {
    if (this.find(path)) return;
    const key = path.at(-1);
    if (key !== undefined) this.add(path.slice(0, -1), value, key);
    else this.splice(...this.startOfText(), `{}${this.eol}`);
    this.scaffolding[JSON.stringify(path)] = null;
  }

  /** Adds a last item to the list at `path`, or with a `key`, a last member to the object there. */
  add(path: string[], value: unknown, key?: string): void {
    const isMade = !this.find(path);
    this.provide(path, key === undefined ? [] : {});
    const container = this.expect(this.find(path) as Node, key === undefined ? "array" : "object");
    const last = container.children?.at(-1);
    const close = endOf(container) - 1;
    const at = this.text.slice(0, close).trimEnd().length;
    const blank = this.text.slice(at, close);
    const outer = this.indentAt(container.offset);
    const unit = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
    const indent = last && this.startsLine(last) ? this.indentAt(last.offset) : outer + unit;
    const name = key === undefined ? "" : `${JSON.stringify(key)}: `;
    const isOneLine = last && !this.startsLine(last) && !hasBreak(blank);
    const item = isOneLine
      ? ` ${name}${JSON.stringify(value)}`
      : `\n${name}${JSON.stringify(value, null, unit)}`.replaceAll("\n", this.eol + indent);

    if (!last) {
      if (!isMade && !this.wasMade(path)) this.scaffolding[JSON.stringify(path)] = blank;
      this.splice(at, close, item + this.eol + outer);
    } else if (this.commaBetween(endOf(last), close) !== undefined) this.splice(at, at, `${item},`);
    else this.splice(endOf(last), at, `,${this.text.slice(endOf(last), at)}${item}`);
  }

  /** Removes a value, and the containers that were made for it if it was their last. */
  remove(path: JsonPath): void {
    const value = this.find(path);
    if (!value) return;
    delete this.scaffolding[JSON.stringify(path)];
    const node = value.parent?.type === "property" ? value.parent : value;
    if (node.parent) {
      this.removeChild(node.parent, node);
      this.tidy(path.slice(0, -1));
    } else {
      const ending = this.text.startsWith(this.eol, endOf(node)) ? this.eol : "";
      this.splice(node.offset, endOf(node) + ending.length, "");
    }
  }

  private removeChild(container: Node, node: Node): void {
    const siblings = container.children ?? [];
    const index = siblings.indexOf(node);
    const previous = siblings[index - 1];
    const from = previous ? endOf(previous) : container.offset + 1;
    const to = siblings[index + 1]?.offset ?? endOf(container) - 1;
    const comma = this.commaBetween(endOf(node), to) ?? this.commaBetween(from, node.offset);
    const preceding = this.text.slice(from, node.offset).match(COMMENT_OR_COMMA)?.at(-1);
    // The line break after a line comment must stay if anything would move up into the comment.
    const keepsBreak = preceding?.startsWith("//") && !/^,?[\r\n]/.test(this.text.slice(endOf(node), to));
    const start = keepsBreak ? node.offset : this.text.slice(0, node.offset).trimEnd().length;
    if (comma === undefined) this.splice(start, endOf(node), "");
    else if (comma < start) this.splice(comma, endOf(node), this.text.slice(comma + 1, start));
    else this.splice(start, comma + 1, this.text.slice(endOf(node), comma));
  }

  private tidy(path: JsonPath): void {
    const container = this.find(path);
    const found = this.scaffolding[JSON.stringify(path)];
    if (!container || container.children?.length || found === undefined) return;
    const close = endOf(container) - 1;
    const comments = this.text.slice(container.offset + 1, close).trimEnd();
    if (found === null) return comments === "" ? this.remove(path) : undefined;
    if (hasBreak(found) || !comments.match(COMMENT_OR_COMMA)?.at(-1)?.startsWith("//"))
      this.splice(container.offset + 1 + comments.length, close, found);
    delete this.scaffolding[JSON.stringify(path)];
  }

  private find(path: JsonPath): Node | undefined {
    let node = this.root;
    for (const step of path) {
      if (!node) return undefined;
      const { children = [] } = this.expect(node, typeof step === "number" ? "array" : "object");
      if (typeof step === "number") node = children[step];
      else {
        const [member, twin] = children.filter((property) => property.children?.[0]?.value === step);
        if (twin) throw unusableFile(this.placeOf(twin.offset), `repeats the key "${step}"`);
        node = member?.children?.[1];
      }
    }
    return node;
  }

  private expect(node: Node, type: "array" | "object"): Node {
    if (node.type === type) return node;
    const key: unknown = node.parent?.type === "property" && node.parent.children?.[0]?.value;
    const subject = typeof key === "string" ? `a value for "${key}"` : "a value";
    throw unusableFile(this.placeOf(node.offset), `has ${subject} that is not an ${type}`);
  }

  private parse(): void {
    const errors: ParseError[] = [];
    try {
      const options = { allowTrailingComma: true, allowEmptyContent: true };
      this.root = parseTree(this.text.replace(/^\uFEFF/, " "), errors, options);
    } catch (error) {
      throw error instanceof RangeError ? unusableFile(this.file, "is nested too deeply") : error;
    }
    const [first] = errors;
    if (!first) return;
    const problem = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    throw unusableFile(this.placeOf(first.offset), `is not valid JSON (${problem.toLowerCase()})`);
  }

  private splice(start: number, end: number, replacement: string): void {
    this.text = this.text.slice(0, start) + replacement + this.text.slice(end);
    this.parse();
  }

  private startOfText(): [number, number] {
    return this.text.startsWith("\uFEFF") ? [1, 1] : [0, 0];
  }

  private commaBetween(from: number, to: number): number | undefined {
    const comma = [...this.text.slice(from, to).matchAll(COMMENT_OR_COMMA)].find(([token]) => token === ",");
    return comma && from + comma.index;
  }

  private lineBefore(offset: number): string {
    const before = this.text.slice(0, offset);
    return before.slice(Math.max(before.lastIndexOf("\n"), before.lastIndexOf("\r")) + 1);
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.lineBefore(offset))?.[0] ?? "";
  }

  private startsLine(node: Node): boolean {
    return this.lineBefore(node.offset).trim() === "";
  }

  private placeOf(offset: number): string {
    const line = this.text.slice(0, offset).split(/\r\n|\n|\r/).length;
    return `${this.file}:${line}:${this.lineBefore(offset).length + 1}`;
  }
}
