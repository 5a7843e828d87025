import { withGroups } from "../journal/format-1";
import { positionShape, type JournalPosition } from "../journal/records";
import { parseStored } from "../encoding/stored-json";
import { Database, type Row } from "./database";
import { CATALOG_VERSION, SCHEMA } from "./schema";

const FORMAT_1_VERSION = 4;

export interface Projection {
  database: Database;
  position: JournalPosition;
  /** Format 1 wrote it, so it may lack checkpoints and has no changes. It serves only to recover lost records. */
  isOld?: boolean;
}

/** `undefined` for anything but an intact catalog of this version or of format 1. `loaded` is any open database. */
export function openImage(loaded: Database, image: Buffer | undefined): Projection | undefined {
  if (!image || !Database.isIntact(image)) return undefined;
  const database = loaded.openAnother(image);
  const { version, position: text } = headerOf(database) ?? {};
  const position = parseStored(Buffer.from(String(text)), positionShape);
  const isOld = version === FORMAT_1_VERSION;
  if (isOld) convertFormat1(database);
  if (position && (isOld || version === CATALOG_VERSION)) return { database, position, isOld };
  database.close();
  return undefined;
}

function headerOf(database: Database): Row | undefined {
  try {
    return database.all("SELECT version, position FROM projection")[0];
  } catch {
    // It is all in memory, so the only thing that can be wrong is the image.
    return undefined;
  }
}

function convertFormat1(database: Database): void {
  database.execute(`BEGIN; DROP TABLE changes; ${SCHEMA.replace(/CREATE (TABLE|INDEX)/g, "$& IF NOT EXISTS")}
    ALTER TABLE projection RENAME purged_at TO replaced_at; UPDATE projection SET version = ${CATALOG_VERSION}`);
  for (const { number, record } of database.all("SELECT number, record FROM checkpoints")) {
    const grouped = JSON.stringify(withGroups(JSON.parse(String(record))));
    database.run("UPDATE checkpoints SET record = ? WHERE number = ?", [grouped, Number(number)]);
  }
  database.execute("COMMIT");
}
