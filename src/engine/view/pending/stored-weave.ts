// A weave as the store keeps it, and back.
import { splitLines } from "../../../history/line-diff";
import { wholeText, withEnding, type Line, type Mark, type Weave } from "../../../history/review/weave";
import type { Hash } from "../../../model/tree";
import { unlessDamaged } from "../../../store/objects/object-reader";
import { reviewedFilesShape, type ReviewedFile } from "../../../store/objects/reviewed-files";
import type { Store } from "../../../store/store";

const FLAGS = { replaces: "r", isGone: "g", "\n": "n", "\r\n": "c" } as const;

/** If the list is damaged, what was kept waits again. */
export function reviewedFilesIn({ history, objects }: Store): ReviewedFile[] {
  return unlessDamaged(() => objects.getList(history.agents.reviewed ?? null, reviewedFilesShape)) ?? [];
}

export function toStored(weave: Weave, path: string, checkpoints: string[]): ReviewedFile {
  const stored: ReviewedFile = { path, checkpoints, versions: [], marks: [], name: [], mode: [], body: [] };
  const indexes = new Map<string, number>();
  const indexIn = <Item>(list: Item[], key: string, item: Item): number =>
    indexes.get(key) ?? indexes.set(key, list.push(item) - 1).get(key) ?? 0;
  const markOf = (mark: Mark | undefined): number | null =>
    mark ? indexIn(stored.marks, `${mark.order} ${mark.state}`, mark) : null;
  for (const part of ["name", "mode"] as const)
    stored[part] = weave[part].map(({ text, added, removed }) => [text, markOf(added), markOf(removed)]);
  for (const { source, added, removed, replaces, isGone, ending } of weave.body) {
    if (!source) throw new Error("a line of a file's body has no version");
    const { hash, size, index = null } = source;
    const flags = [replaces && FLAGS.replaces, isGone && FLAGS.isGone, ending && FLAGS[ending]].join("");
    const version = indexIn(stored.versions, hash, { hash, size });
    const run: ReviewedFile["body"][number] = [version, index, 1, markOf(added), markOf(removed), flags];
    const last = stored.body.at(-1);
    const follows = last && last[1] !== null && last[1] + last[2] === index;
    if (follows && [0, 3, 4, 5].every((at) => last[at] === run[at])) last[2]++;
    else stored.body.push(run);
  }
  return stored;
}

/** `undefined` if one of its versions has gone. */
export function fromStored(
  stored: ReviewedFile,
  read: (version: { hash: Hash; size: number }) => Buffer | undefined,
): Weave | undefined {
  let id = 0;
  const marked = (added: number | null, removed: number | null): Omit<Line, "text"> => ({
    id: id++,
    added: stored.marks[added ?? -1],
    removed: stored.marks[removed ?? -1],
  });
  const [name = [], mode = []] = [stored.name, stored.mode].map((labels) =>
    labels.map(([text, added, removed]) => ({ ...marked(added, removed), text })),
  );
  const texts = new Map<number, string[]>();
  const body: Line[] = [];
  for (const [at, start, count, added, removed, flags] of stored.body) {
    const version = stored.versions[at];
    if (!version) return undefined;
    if (start !== null && !texts.has(at)) texts.set(at, splitLines(read(version)?.toString("latin1") ?? ""));
    const ending = (["\n", "\r\n"] as const).find((each) => flags.includes(FLAGS[each]));
    for (let done = 0; done < count; done++) {
      const index = start === null ? undefined : start + done;
      const text = index === undefined ? wholeText(version.hash) : texts.get(at)?.[index];
      if (text === undefined) return undefined;
      const line: Line = { ...marked(added, removed), text, source: { ...version, index } };
      if (flags.includes(FLAGS.replaces)) line.replaces = true;
      if (flags.includes(FLAGS.isGone)) line.isGone = true;
      body.push(ending ? withEnding(line, ending) : line);
    }
  }
  return { name, mode, body };
}
