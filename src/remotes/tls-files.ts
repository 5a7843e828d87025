import { readFile } from "node:fs/promises";
import { messageOf } from "../model/errors";
import { unavailable } from "./remote-errors";
import type { TlsFiles } from "./remote-url";

export type TlsContents = Partial<Record<keyof TlsFiles, Buffer>>;

export async function readTlsFiles(url: string, files: TlsFiles): Promise<TlsContents> {
  const contents: TlsContents = {};
  for (const name of ["ca", "cert", "key"] as const) {
    const path = files[name];
    if (path === undefined) continue;
    try {
      contents[name] = await readFile(path);
    } catch (error) {
      const cause = `a file for TLS cannot be read (${messageOf(error)})`;
      throw unavailable(url, cause, "Check the paths in the URL, and their permissions.");
    }
  }
  return contents;
}
