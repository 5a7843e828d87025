import { positionShape, type JournalPosition } from "../journal/records";
import { parseStored } from "../encoding/stored-json";
import { Database } from "./database";
import { CATALOG_VERSION } from "./schema";

export interface Projection {
  database: Database;
  position: JournalPosition;
}

/** `undefined` for anything but an intact catalog of this version. `loaded` is any open database. */
export function openImage(loaded: Database, image: Buffer | undefined): Projection | undefined {
  if (!image || !Database.isIntact(image)) return undefined;
  const database = loaded.openAnother(image);
  const position = positionOf(database);
  if (!position) database.close();
  return position && { database, position };
}

function positionOf(database: Database): JournalPosition | undefined {
  let row;
  try {
    [row] = database.all("SELECT version, position FROM projection");
  } catch {
    // It is all in memory, so the only thing that can be wrong is the image.
    return undefined;
  }
  return row?.version === CATALOG_VERSION
    ? parseStored(Buffer.from(String(row.position)), positionShape)
    : undefined;
}
