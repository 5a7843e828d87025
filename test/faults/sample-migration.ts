// An invented format 0, whose journal is hex in a file called `log` and whose pack is stored backwards.
import assert from "node:assert/strict";
import { join } from "node:path";
import { readFileIfPresent } from "../../src/model/file-system";
import { MIGRATIONS, type Migration } from "../../src/store/directory/migration";
import { FORMAT_VERSION } from "../../src/store/directory/store-directory";
import { writeFiles } from "../support/disk/files";
import type { Machine } from "../support/disk/machine";

export const FIRST_PACK = "packs/00000001.pack";

/** Running it twice would turn the pack round again, so a repeat cannot go unnoticed. */
export const sampleMigration: Migration = {
  from: 0,
  convert({ read, replace, remove }) {
    replace(FIRST_PACK, read(FIRST_PACK)!.reverse());
    replace("journal", Buffer.from(read("log")!.toString(), "hex"));
    remove("log");
  },
};

export function makeOlder(machine: Machine) {
  const { fs, folder } = machine;
  const store = machine.storePath!;
  const read = (file: string) => readFileIfPresent(fs, join(store, file))!;
  writeFiles(fs, store, {
    [FIRST_PACK]: read(FIRST_PACK).reverse(),
    log: read("journal").toString("hex"),
    journal: null,
    "store.json": JSON.stringify({ format: 0, folder }),
  });
  machine.options = { migrations: [sampleMigration, ...MIGRATIONS] };
}

export function assertSampleMigrated({ fs, folder, storePath }: Machine) {
  assert.deepEqual(JSON.parse(String(readFileIfPresent(fs, join(storePath!, "store.json")))), {
    format: FORMAT_VERSION,
    folder,
  });
  const names = [...fs.readdir(storePath!), ...fs.readdir(join(storePath!, "packs"))];
  assert.deepEqual(
    names.filter((name) => /^log$|\.format-/.test(name)),
    [],
  );
}
