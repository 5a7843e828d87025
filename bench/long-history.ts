// Whether a long history slows a save or the first page of the list.
import * as fs from "node:fs";
import { join } from "node:path";
import { formatCount } from "../src/model/wording";
import type { FolderClient } from "../src/service/client";
import { bytes, interleave, ms, printTable } from "./measure";
import { diskUse, Product } from "./programs";

const FILES = 100;

function projectIn(root: string, length: number) {
  const product = new Product(join(root, `home-${length}`), join(root, `folder-${length}`));
  let edits = 0;
  const edit = () => {
    const directory = join(product.folder, `part${edits % 10}`);
    fs.mkdirSync(directory, { recursive: true });
    fs.writeFileSync(join(directory, `file${edits % FILES}`), `Version ${edits++}\n`);
  };
  while (edits < FILES) edit();
  return { length, product, edit };
}

export async function longHistory(root: string, lengths: number[]) {
  const projects = lengths.map((length) => projectIn(root, length));
  for (const { length, product, edit } of projects) {
    await product.warm(async (client) => {
      for (let count = 1; count < length; count++) await (edit(), client.call("save", { type: "step" }));
      await client.call("list", { limit: 1 });
    });
  }
  const race = (rounds: number, work: (index: number) => unknown) =>
    interleave(rounds, Object.fromEntries(lengths.map((length, index) => [length, () => work(index)])), {
      beforeRound: () => projects.forEach(({ edit }) => edit()),
    });
  const allWarm = (clients: FolderClient[]): Promise<Record<string, number>[]> =>
    projects[clients.length]?.product.warm((client) => allWarm([...clients, client])) ??
    race(41, (index) => clients[index]!.call("save", {})).then(async (saves) => [
      saves,
      await race(41, (index) => clients[index]!.call("list", { limit: 50 })),
    ]);
  const [saves, lists] = await allWarm([]);
  const coldSaves = await race(11, (index) => projects[index]!.product.cli(["save"]));
  printTable("A long history, of one changed file in each checkpoint", [
    ["Checkpoints", "Warm save", "Cold save", "Warm first page", "Store"],
    ...projects.map(({ length, product }) => [
      formatCount(length),
      ...[saves!, coldSaves, lists!].map((times) => ms(times[length]!)),
      bytes(diskUse(product.store)),
    ]),
  ]);
}
