// A pull that finds damaged checkpoints leaves their ids on the remote, so that whoever has them mends them at once.
// The report is an object under a fixed name. It is only a hint: a push believes what it reads back.
import * as z from "zod";
import { hasCode } from "../../model/errors";
import type { Remote } from "../../remotes/remote";
import { hashOf } from "../../store/encoding/hashing";
import { parseStored } from "../../store/encoding/stored-json";
import type { Listed } from "./remote-entries";

const REPORT = hashOf("checkpoint: report of damaged checkpoints\0");
const MAX_REPORTED = 10_000;

export async function readDamageReport(remote: Remote, listed: Listed): Promise<string[]> {
  for await (const [, bytes] of remote.getObjects([REPORT]))
    return (parseStored(bytes, z.array(z.string())) ?? []).filter((id) => listed.has(id));
  return [];
}

/** False when this user may not write there. It writes only what would change the report. */
export async function changeDamageReport(
  remote: Remote,
  listed: Listed,
  { damaged, whole }: { damaged: readonly string[]; whole: ReadonlySet<string> },
): Promise<boolean> {
  const old = await readDamageReport(remote, listed);
  const ids = [...new Set([...old.filter((id) => !whole.has(id)), ...damaged])].slice(0, MAX_REPORTED);
  if (ids.join() === old.join()) return true;
  try {
    await remote.putObjects(new Map([[REPORT, Buffer.from(JSON.stringify(ids))]]));
    return true;
  } catch (error) {
    if (hasCode(error, "REMOTE_DENIED", "REMOTE_UNAVAILABLE")) return false;
    throw error;
  }
}
