// Three-way merge of a Jupyter notebook, by cell. The result is always a notebook: markers go into a cell's source.
import { isDeepStrictEqual } from "node:util";
import { splitLines } from "../../line-diff";
import { markedConflict, mergeText, type MergedText, type MergeStyle } from "../text-merge";
import { alignCells, type Row } from "./align-cells";
import {
  laidOut,
  notebookText,
  readCell,
  readNotebook,
  type Cell,
  type Layout,
  type Notebook,
} from "./document";
import { fieldsOf, objectLike, sameJson, spacedLike, type Fields } from "./json-text";

/** A value's JSON in each version that has it. */
type Versions = [base: string | undefined, ours: string | undefined, theirs: string | undefined];

const RUN_FIELDS = ["outputs", "execution_count"];

/** What editors write when a notebook is opened, run or folded. If both sides changed one of these, ours stays. */
const INCIDENTAL = new Set([
  ...["id", "nbformat_minor", "language_info", "display_name", "widgets", "interpreter", "vscode", "colab"],
  ...["execution", "ExecuteTime", "executionInfo", "outputId", "papermill", "pycharm"],
  ...["collapsed", "scrolled", "jupyter", "trusted"],
]);

/** Values that are nested deeper are compared as a whole. */
const MAX_DEPTH = 16;

/** `undefined` unless each version is a notebook. An empty base means that both sides added the file. */
export function mergeNotebook(
  base: Buffer,
  ours: Buffer,
  theirs: Buffer,
  style: MergeStyle,
): MergedText | undefined {
  const [was, here, there] = [base, ours, theirs].map(notebookText);
  if (!here || !there || (!was && base.length > 0)) return undefined;
  const pick = <K extends keyof Layout>(key: K): Layout[K] =>
    (was?.layout[key] === here.layout[key] ? there : here).layout[key];
  const layout = {
    start: pick("start"),
    newline: pick("newline"),
    indent: pick("indent"),
    endsWithNewline: pick("endsWithNewline"),
  };
  // Text that is on one line has no breaks to lay out.
  if (!here.layout.newline || !there.layout.newline)
    Object.assign(layout, { newline: here.layout.newline, indent: here.layout.indent });
  const read = (text: typeof here): Notebook => readNotebook(laidOut(text.json, text.layout, layout));

  const merge = new NotebookMerge(was && read(was), read(here), read(there), style);
  const text = layout.start + merge.json() + (layout.endsWithNewline ? layout.newline || "\n" : "");
  return { bytes: Buffer.from(text), conflicts: merge.conflicts };
}

class NotebookMerge {
  conflicts = 0;
  /** Markers for the conflicts that are not in a source. They get a cell of their own, at the top. */
  private readonly notes: string[] = [];

  constructor(
    private readonly base: Notebook | undefined,
    private readonly ours: Notebook,
    private readonly theirs: Notebook,
    private readonly style: MergeStyle,
  ) {}

  json(): string {
    const { base, ours, theirs } = this;
    const fields = this.mergeFields([base?.fields, ours.fields, theirs.fields], [], ["cells"]);
    const cells = alignCells(base?.cells ?? [], ours.cells, theirs.cells).flatMap(
      (row) => this.mergeCell(row) ?? [],
    );
    if (this.notes.length > 0) {
      const source = splitLines(this.notes.join("\n"));
      cells.unshift(readCell(JSON.stringify({ cell_type: "raw", metadata: {}, source })));
    }
    const [list, otherList] = [ours.fields.get("cells"), theirs.fields.get("cells")];
    fields.set("cells", spacedLike([list, otherList], this.withValidIds(cells, fields)));
    return objectLike([ours.json], fields);
  }

  /** `undefined` if it is deleted. */
  private mergeCell({ base, ours, theirs }: Row): Cell | undefined {
    if (ours && theirs) return this.mergeEdits(base, ours, theirs);
    const cell = ours ?? theirs;
    if (!cell || (!base && this.base)) return cell;
    // Running a cell is no reason to keep it.
    const isAsItWas =
      base?.source === cell.source &&
      ["cell_type", "attachments"].every((key) => sameJson(base.fields.get(key), cell.fields.get(key)));
    if (isAsItWas) return undefined;
    this.conflicts++;
    if (this.style.prefersTheirs) return theirs;
    const source = sourceLike([cell], this.marked(ours?.source, theirs?.source));
    return withFields(cell, new Map(cell.fields).set("source", source));
  }

  private mergeEdits(base: Cell | undefined, ours: Cell, theirs: Cell): Cell {
    if (base?.json === theirs.json || ours.json === theirs.json) return ours;
    if (base?.json === ours.json) return theirs;
    const isUnchangedHere = (key: string): boolean => sameJson(base?.fields.get(key), ours.fields.get(key));
    const isChangedThere = (key: string): boolean => !sameJson(base?.fields.get(key), theirs.fields.get(key));
    const where = [`cell ${this.ours.cells.indexOf(ours) + 1}`];
    const fields = this.mergeFields([base?.fields, ours.fields, theirs.fields], where, [
      "source",
      ...RUN_FIELDS,
    ]);

    const source = this.mergeSource(base?.source, ours.source, theirs.source);
    const hasTheirSource = source === theirs.source && source !== ours.source;
    const writer = hasTheirSource || (isUnchangedHere("source") && isChangedThere("source")) ? theirs : ours;
    fields.set("source", sourceLike([writer, ours, theirs], source));

    // Only code has outputs. If both sides changed them, those that the merged source gave are the true ones.
    const hasTheirRun =
      ours.fields.get("cell_type") === theirs.fields.get("cell_type")
        ? RUN_FIELDS.some(isChangedThere) && (hasTheirSource || RUN_FIELDS.every(isUnchangedHere))
        : fields.get("cell_type") === theirs.fields.get("cell_type");
    for (const key of RUN_FIELDS) setOrDelete(fields, key, (hasTheirRun ? theirs : ours).fields.get(key));
    return withFields(ours, fields);
  }

  private mergeSource(base: string | undefined, ours: string, theirs: string): string {
    if (base === theirs || ours === theirs) return ours;
    if (base === ours) return theirs;
    // A source has no final newline. Without one, adding a line would count as a change of the last.
    const bytesOf = (source: string | undefined): Buffer => Buffer.from(source ? `${source}\n` : "");
    const isUnicode = !/\p{Surrogate}/u.test(`${ours} ${theirs}`);
    const merged = isUnicode && mergeText(bytesOf(base), bytesOf(ours), bytesOf(theirs), this.style);
    this.conflicts += merged ? merged.conflicts : 1;
    if (merged) return merged.bytes.toString().replace(/\n$/, "");
    return this.style.prefersTheirs ? theirs : this.marked(ours, theirs);
  }

  /** The keys in `apart` only get their place: the caller sets their values. */
  private mergeFields(
    [base, ours, theirs]: [Fields | undefined, Fields, Fields],
    where: string[],
    apart: string[] = [],
  ): Map<string, string> {
    const fields = new Map<string, string>();
    const keysOf = (each: Fields | undefined): string[] => [...(each?.keys() ?? [])];
    const [first, second] = isDeepStrictEqual(keysOf(base), keysOf(ours)) ? [theirs, ours] : [ours, theirs];
    for (const key of new Set([...first.keys(), ...second.keys()])) {
      const versions: Versions = [base?.get(key), ours.get(key), theirs.get(key)];
      setOrDelete(fields, key, apart.includes(key) ? "null" : this.mergeValue(versions, [...where, key]));
    }
    return fields;
  }

  private mergeValue([base, ours, theirs]: Versions, where: string[]): string | undefined {
    if (sameJson(base, theirs) || sameJson(ours, theirs)) return ours;
    if (sameJson(base, ours)) return theirs;
    if (INCIDENTAL.has(where.at(-1) ?? "")) return ours;
    if (ours?.startsWith("{") && theirs?.startsWith("{") && where.length < MAX_DEPTH) {
      const was = base?.startsWith("{") ? fieldsOf(base) : undefined;
      return objectLike([ours, theirs], this.mergeFields([was, fieldsOf(ours), fieldsOf(theirs)], where));
    }
    // A program that rewrote the file may only have changed the order of keys, or how a number is written.
    const [was, here, there] = [base, ours, theirs].map((json): unknown => json && JSON.parse(json));
    if (isDeepStrictEqual(was, there) || isDeepStrictEqual(here, there)) return ours;
    if (isDeepStrictEqual(was, here)) return theirs;
    this.conflicts++;
    if (this.style.prefersTheirs) return theirs;
    this.notes.push(`${where.join(" > ")}\n${this.marked(ours, theirs)}`);
    return ours;
  }

  private marked(ours = "", theirs = ""): string {
    const [mine = [], other = []] = [ours, theirs].map((text) => splitLines(text && `${text}\n`));
    return markedConflict(mine, other, this.style.names).replace(/\n$/, "");
  }

  /** From format 4.5 each cell must have an id of its own, and before that none may. */
  private withValidIds(cells: Cell[], merged: Fields): string[] {
    const allowsIds = (fields: Fields): boolean => Number(fields.get("nbformat_minor")) >= 5;
    const { ours, theirs } = this;
    const dropsIds = !allowsIds(merged) && [ours, theirs].some(({ fields }) => allowsIds(fields));
    const addsIds = allowsIds(merged) && (!allowsIds(ours.fields) || ours.cells.every(({ id }) => id));
    const [taken, seen] = [new Set(cells.map(({ id }) => id)), new Set<string>()];
    let count = 0;
    const newId = (): string => {
      while (taken.has(`"cell-${++count}"`));
      return `"cell-${count}"`;
    };
    return cells.map((cell) => {
      const isValid = cell.id === undefined ? !addsIds : !dropsIds && seen.size < seen.add(cell.id).size;
      if (isValid) return cell.json;
      const fields = new Map(cell.fields);
      setOrDelete(fields, "id", dropsIds ? undefined : newId());
      return objectLike([cell.json], fields);
    });
  }
}

/** As the first of these cells with that source has it. Otherwise in the first one's form: a string or a list of lines. */
function sourceLike(cells: Cell[], source: string): string {
  const models = cells.map(({ fields }) => fields.get("source"));
  const same = models[cells.findIndex((cell) => cell.source === source)];
  if (same !== undefined) return same;
  if (models[0]?.startsWith('"')) return JSON.stringify(source);
  return spacedLike(
    models.filter((model) => model?.startsWith("[")),
    splitLines(source).map((line) => JSON.stringify(line)),
  );
}

function withFields(cell: Cell, fields: Fields): Cell {
  return readCell(objectLike([cell.json], fields));
}

function setOrDelete(fields: Map<string, string>, key: string, value: string | undefined): void {
  if (value === undefined) fields.delete(key);
  else fields.set(key, value);
}
