// A project's list: a file for each checkpoint, named ID.GENERATION.REVISION.json so that listing opens none.
import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { MAX_DOCUMENT_BYTES, type Listing, type RemoteEntry } from "../remote";
import { unavailable } from "../remote-errors";
import { GENERATION, generationAfter } from "./generations";
import type { Mount } from "./mount";

const ENTRY_NAME = new RegExp(`^(chk_[\\da-f]{32})\\.(${GENERATION})\\.([\\da-f]{16})\\.json$`);
const MAX_ATTEMPTS = 5;

interface EntryFile extends Listing {
  name: string;
  generation: string;
}

export class EntryFiles {
  constructor(
    private readonly mount: Mount,
    readonly directory: string,
    private readonly url: string,
  ) {}

  async *list(): AsyncGenerator<Listing> {
    for (const [newest] of (await this.filesById()).values())
      if (newest) yield { id: newest.id, revision: newest.revision };
  }

  async *get(ids: readonly string[]): AsyncGenerator<RemoteEntry> {
    let wanted = ids;
    for (let attempt = 0; wanted.length > 0; attempt++) {
      if (attempt === MAX_ATTEMPTS) throw unavailable(this.url, "its list keeps changing", "Try again.");
      const files = await this.filesById();
      const replaced: string[] = [];
      for (const { id, revision, name } of wanted.flatMap((each) => files.get(each)?.[0] ?? [])) {
        const document = await this.read(join(this.directory, name));
        if (document === undefined) replaced.push(id);
        else if (document !== "damaged" && isUtf8(document))
          yield { id, revision, document: document.toString() };
      }
      wanted = replaced;
    }
  }

  async put(entries: readonly RemoteEntry[]): Promise<void> {
    const files = await this.filesById();
    for (const { id, revision, document } of entries) {
      const name = `${id}.${generationAfter(files.get(id)?.[0]?.generation)}.${revision}.json`;
      await this.mount.writeFile(join(this.directory, name), Buffer.from(document));
      // At the last generation, a name can be used again.
      files.set(id, files.get(id)?.filter((older) => older.name !== name) ?? []);
    }
    await this.mount.syncDirectory(this.directory);
    for (const { name } of entries.flatMap(({ id }) => files.get(id) ?? []))
      await this.mount.remove(join(this.directory, name));
  }

  private read(path: string): Promise<Buffer | "damaged" | undefined> {
    return this.mount.withFile(path, async (file) =>
      file.size > MAX_DOCUMENT_BYTES ? "damaged" : file.read(0, file.size),
    );
  }

  /** The newest first. */
  private async filesById(): Promise<Map<string, EntryFile[]>> {
    const files = new Map<string, EntryFile[]>();
    if (!(await this.mount.hasDirectory(this.directory))) return files;
    // A listing that runs while an entry is replaced can miss both of its names, and a second one then has it.
    const listings = [await this.mount.namesIn(this.directory), await this.mount.namesIn(this.directory)];
    for (const name of [...new Set(listings.flat())].sort().reverse()) {
      const [, id, generation, revision] = ENTRY_NAME.exec(name) ?? [];
      if (!id || !generation || !revision) continue;
      const ofId = files.get(id) ?? [];
      ofId.push({ id, generation, revision, name });
      files.set(id, ofId);
    }
    return files;
  }
}
