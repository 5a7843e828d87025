// A folder as a flat map of paths, and what a checkpoint sees of it. It shares no code with the product.

export type Content = { kind: "file"; mode: number; text: string } | { kind: "link"; text: string };
export type Item = Content | { kind: "directory"; mode: number };
export type Folder = Map<string, Item>;

export type Reason = "ignored" | "dependency" | "held-back" | "too-large" | "git";
export type Seen = Item | { kind: "skipped"; reason: Reason };
/** Nothing beneath a skipped path is in it. */
export type View = Map<string, Seen>;

export const SIZE_LIMIT = 1024;

/** Each is the whole text of a `.gitignore`, with what it matches. */
export const RULES: Record<string, (name: string, item: Item) => boolean> = {
  "*.log\n": (name) => name.endsWith(".log"),
  "data/\n": (name, item) => name === "data" && item.kind === "directory",
  "[ab]\n": (name) => name === "a" || name === "b",
};

export const nameOf = (path: string) => path.split("/").at(-1)!;
export const isBeneath = (path: string, above: string) => path.startsWith(`${above}/`);
export const isWithin = (path: string, above: string) => path === above || isBeneath(path, above);
export const isContent = (item: Seen | undefined): item is Content =>
  item?.kind === "file" || item?.kind === "link";

/** Outermost first. */
export function parentsOf(path: string) {
  const names = path.split("/");
  return names.slice(1).map((_, index) => names.slice(0, index + 1).join("/"));
}

/** Parents come before their children. */
export function pathsOf(...maps: View[]) {
  return [...new Set(maps.flatMap((map) => [...map.keys()]))].sort();
}

export function isSkipped(view: View, path: string) {
  return [...parentsOf(path), path].some((each) => view.get(each)?.kind === "skipped");
}

export function skippedAs(view: View, ...reasons: Reason[]) {
  return [...view].flatMap(([path, seen]) =>
    seen.kind === "skipped" && reasons.includes(seen.reason) ? [path] : [],
  );
}

function isIgnored(folder: Folder, path: string) {
  return ["", ...parentsOf(path).map((parent) => `${parent}/`)].some((directory) => {
    const rules = folder.get(`${directory}.gitignore`);
    return rules?.kind === "file" && RULES[rules.text]?.(nameOf(path), folder.get(path)!);
  });
}

/** `forced` paths, and the folders on the way to them, are seen whatever excludes them. */
export function viewOf(folder: Folder, heldBack: string[], forced: string[] = []) {
  const view: View = new Map();
  const excluded = new Map<string | undefined, Reason | undefined>();
  for (const path of pathsOf(folder).filter((each) => !each.includes(".git/"))) {
    if (isSkipped(view, path)) continue;
    const item = folder.get(path)!;
    const inherited = excluded.get(parentsOf(path).at(-1));
    let reason: Reason | undefined;
    if (nameOf(path) === ".git") reason = "git";
    else if (inherited && inherited !== "ignored") reason = inherited;
    else if (nameOf(path) === "node_modules" && item.kind === "directory") reason = "dependency";
    else if (inherited || isIgnored(folder, path)) reason = "ignored";
    else if (heldBack.includes(path)) reason = "held-back";
    else if (item.kind === "file" && item.text.length > SIZE_LIMIT) reason = "too-large";
    excluded.set(path, reason);
    const isForced = forced.some(
      (each) => each === path || (item.kind === "directory" && isBeneath(each, path)),
    );
    view.set(path, reason && !isForced ? { kind: "skipped", reason } : item);
  }
  return view;
}

/** In the form that `Scratch.snapshot` gives. */
export function snapshotOf(folder: Folder) {
  const describe = (item: Item) =>
    [
      item.kind,
      ...("mode" in item ? [item.mode.toString(8)] : []),
      ...("text" in item ? [item.text] : []),
    ].join(" ");
  return Object.fromEntries([...folder].map(([path, item]) => [path, describe(item)]));
}
