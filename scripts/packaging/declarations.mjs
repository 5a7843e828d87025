// A digest of all that a warm engine and its callers must agree on. See src/service/socket/protocol.ts.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const FOLDERS = ["src/model", "src/service/socket"];

export function declarationsDigest(root) {
  const listed = FOLDERS.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  const hash = createHash("sha256");
  for (const file of listed.filter((name) => name.endsWith(".ts")).sort())
    hash.update(readFileSync(join(root, file), "utf8").replaceAll("\r\n", "\n"));
  return hash.digest("hex").slice(0, 16);
}
