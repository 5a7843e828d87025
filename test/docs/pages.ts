// The manual's pages, and the parts of Markdown that name things.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/setup/places.mjs";

const FENCE = /^ *```.*\n([^]*?)^ *```$/gm;

export class Page {
  readonly text: string;
  /** Without the fenced blocks. */
  readonly prose: string;

  constructor(readonly path: string) {
    this.text = readFileSync(join(root, path), "utf8");
    this.prose = this.text.replace(FENCE, "");
  }

  get blocks() {
    return captures(this.text, FENCE);
  }

  get anchors() {
    return captures(this.prose, /^#+ (.*)$/gm).map((heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  }

  /** The rows of the tables that have a column with this heading, each as its cells by heading. */
  rows(heading: string): Record<string, string>[] {
    return captures(this.prose, /((?:^\|.*\n)+)/gm).flatMap((table) => {
      const [headings, , ...rows] = table.trimEnd().split("\n").map(cellsOf);
      if (!headings.includes(heading)) return [];
      return rows.map((cells) => Object.fromEntries(headings.map((name, at) => [name, cells[at]])));
    });
  }
}

function cellsOf(row: string) {
  return row
    .split(/(?<!\\)\|/)
    .slice(1, -1)
    .map((cell) => cell.trim());
}

export function captures(text: string, pattern: RegExp) {
  return [...text.matchAll(pattern)].map(([, captured]) => captured);
}

export function codeSpans(text: string) {
  return captures(text, /`([^`]+)`/g).map((span) => span.replace(/\s+/g, " "));
}

export function filesIn(folder: string, ending: RegExp) {
  return readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
    .map((name) => `${folder}/${name.replaceAll("\\", "/")}`)
    .filter((path) => ending.test(path))
    .sort();
}

export const pages = ["README.md", ...filesIn("docs", /\.md$/)].map((path) => new Page(path));

export function page(path: string) {
  return pages.find((each) => each.path === path);
}
