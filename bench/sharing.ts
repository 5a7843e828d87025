// How fast history moves: through a bundle, and to and from each kind of remote on this machine.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startPostgres, startRedis } from "../test/support/servers";
import { bytes, ms, printTable, time } from "./measure";
import { Product, run } from "./programs";
import { TREES } from "./trees";

interface Way {
  send: string[];
  receive: string[];
  url?: string;
  password?: string;
}

export async function sharing(root: string, tree: string) {
  const [postgres, redis] = [await startPostgres(), await startRedis()];
  try {
    const bundle = join(root, "bundle");
    const remote = { send: ["push", "--yes"], receive: ["pull"] };
    const ways: Record<string, Way> = {
      Bundle: { send: ["export", bundle], receive: ["import", bundle] },
      Directory: { ...remote, url: pathToFileURL(join(root, "remote")).href },
      PostgreSQL: { ...remote, url: postgres.url("bench"), password: postgres.password },
      Redis: { ...remote, url: redis.url("bench"), password: redis.password },
    };
    const folder = join(root, "folder");
    TREES[tree]!(folder);
    const rows = [["", "Sent", "Export or push", "Import or pull", "10 changes out", "10 changes in"]];
    for (const [name, way] of Object.entries(ways))
      rows.push([name, ...(await measure(join(root, name), folder, way))]);
    printTable(`Taking \`${tree}\` to an empty folder, by cold commands`, rows);
  } finally {
    await Promise.all([postgres.stop(), redis.stop()]);
  }
}

async function measure(place: string, folder: string, { send, receive, url, password }: Way) {
  const copy = join(place, "copy");
  fs.mkdirSync(copy, { recursive: true });
  const [sender, receiver] = [new Product(join(place, "a"), folder), new Product(join(place, "b"), copy)];
  for (const each of url ? [sender, receiver] : []) {
    each.env.CHECKPOINT_PASSWORD_ORIGIN = password;
    each.cli(["remote", "add", "origin", url!]);
  }
  sender.cli(["save"]);
  const { bytes: content } = sender.json("export", join(place, "unused"), "--dry-run").holds;
  const withRate = (took: number) => `${ms(took)}, ${bytes((content * 1000) / took)}/s`;
  let sent;
  const first = [await time(() => (sent = sender.json(...send))), await time(() => receiver.cli(receive))];
  for (let file = 0; file < 10; file++) fs.appendFileSync(join(folder, `changed${file}`), `${place}\n`);
  sender.cli(["save"]);
  const next = [await time(() => sender.cli(send)), await time(() => receiver.cli(receive))];
  receiver.cli(["restore", "latest", "--yes"]);
  assert.equal(run("diff", ["-r", "--no-dereference", folder, copy], { env: process.env }), "");
  return [bytes(sent.sizeBytes ?? sent.bytes), ...first.map(withRate), ...next.map(ms)];
}
