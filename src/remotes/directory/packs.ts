// A project's objects, in files that never change. Where two hold one hash, the later name counts.
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Hash } from "../../model/tree";
import { formatCount } from "../../model/wording";
import { BATCH_BYTES, batchesOf } from "../backend";
import { MAX_OBJECT_BYTES, type PackedObject, type RemoteAccess } from "../remote";
import { refused } from "../remote-errors";
import { GENERATION, generationAfter } from "./generations";
import type { Mount, OpenFile } from "./mount";
import { encodePack, MAX_PACK_BYTES, MAX_PACKED_OBJECTS, readPackTable } from "./pack-file";

const PACK_NAME = new RegExp(`^${GENERATION}-[\\da-f]{32}\\.pack$`);
/** Bounds the index, which is in memory. */
const MAX_OBJECTS = 4_000_000;
/** Reading past this much that is not wanted is quicker than another call. */
const LARGEST_GAP = 64 * 1024;

interface Place extends PackedObject {
  pack: string;
}

export class Packs {
  private places = new Map<Hash, Place>();
  private indexed = new Set<string>();
  private readonly refreshes = pLimit(1);

  constructor(
    private readonly mount: Mount,
    readonly directory: string,
    private readonly url: string,
    private readonly salvage: RemoteAccess["salvage"],
  ) {}

  /** A pack with a damaged table holds only what can be salvaged, so that a push makes up for the rest. */
  async missing(hashes: readonly Hash[]): Promise<Hash[]> {
    const places = await this.refresh();
    return hashes.filter((hash) => !places.has(hash));
  }

  async put(objects: ReadonlyMap<Hash, Uint8Array>): Promise<void> {
    const generation = generationAfter((await this.names()).at(-1));
    for (const batch of batchesOf(objects, MAX_PACKED_OBJECTS, ([, bytes]) => bytes.length)) {
      const name = `${generation}-${randomBytes(16).toString("hex")}.pack`;
      await this.mount.writeFile(join(this.directory, name), encodePack(batch));
    }
  }

  async *get(hashes: readonly Hash[]): AsyncGenerator<[Hash, Buffer]> {
    const places = await this.refresh();
    const byPack = new Map<string, Place[]>();
    for (const place of hashes.flatMap((hash) => places.get(hash) ?? [])) {
      if (place.length > MAX_OBJECT_BYTES) continue;
      const inPack = byPack.get(place.pack) ?? [];
      inPack.push(place);
      byPack.set(place.pack, inPack);
    }
    for (const [pack, wanted] of byPack) {
      const path = join(this.directory, pack);
      wanted.sort((one, other) => one.offset - other.offset);
      for (const batch of batchesOf(wanted, MAX_PACKED_OBJECTS, ({ length }) => length)) {
        const objects = await this.mount.withFile(path, (file) => readObjects(file, batch));
        if (objects !== "damaged") yield* objects ?? [];
      }
    }
  }

  /** One at a time, so that no call sees half an index. */
  private refresh(): Promise<ReadonlyMap<Hash, Place>> {
    return this.refreshes(() => this.indexNewPacks());
  }

  private async indexNewPacks(): Promise<ReadonlyMap<Hash, Place>> {
    const names = await this.names();
    if (names.filter((name) => this.indexed.has(name)).length < this.indexed.size) {
      this.places = new Map();
      this.indexed = new Set();
    }
    for (const pack of names.filter((name) => !this.indexed.has(name))) {
      const table = await this.mount.withFile(join(this.directory, pack), (file) => this.objectsIn(file));
      if (table && table !== "damaged") this.index(pack, table);
    }
    return this.places;
  }

  private async objectsIn(file: OpenFile): Promise<PackedObject[] | undefined> {
    const table = await readPackTable(file);
    if (table !== "malformed") return table;
    return this.salvage?.(await file.read(0, Math.min(file.size, MAX_PACK_BYTES)));
  }

  private index(pack: string, table: readonly PackedObject[]): void {
    if (this.places.size > MAX_OBJECTS)
      throw refused(this.url, `a project of more than ${formatCount(MAX_OBJECTS)} objects`);
    for (const { hash, offset, length } of table)
      if (pack >= (this.places.get(hash)?.pack ?? "")) this.places.set(hash, { hash, offset, length, pack });
    this.indexed.add(pack);
  }

  private async names(): Promise<string[]> {
    if (!(await this.mount.hasDirectory(this.directory))) return [];
    return (await this.mount.namesIn(this.directory)).filter((name) => PACK_NAME.test(name)).sort();
  }
}

async function readObjects(file: OpenFile, wanted: readonly Place[]): Promise<[Hash, Buffer][]> {
  const objects: [Hash, Buffer][] = [];
  for (const { start, end, places } of runsOf(wanted)) {
    const bytes = await file.read(start, end - start);
    // Copies, so that keeping a small object does not keep the whole run.
    for (const { hash, offset, length } of places)
      if (offset + length <= start + bytes.length)
        objects.push([hash, Buffer.from(bytes.subarray(offset - start, offset - start + length))]);
  }
  return objects;
}

function runsOf(sorted: readonly Place[]): { start: number; end: number; places: Place[] }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const place of sorted) {
    const end = place.offset + place.length;
    const last = runs.at(-1);
    if (last && place.offset - last.end <= LARGEST_GAP && end - last.start <= BATCH_BYTES) {
      last.end = end;
      last.places.push(place);
    } else runs.push({ start: place.offset, end, places: [place] });
  }
  return runs;
}
