// Whether a long history slows a save or the first page of the list.
import * as fs from "node:fs";
import { join } from "node:path";
import { formatCount } from "../src/model/wording";
import { bytes, interleave, ms, printTable } from "./measure";
import { diskUse, Product } from "./programs";

export async function longHistory(root: string, folder: string, lengths: number[]) {
  const product = new Product(join(root, "product"), folder);
  let count = 0;
  const edit = () => fs.writeFileSync(join(folder, `part${count % 10}`, `file${count % 100}`), `Version ${count++}\n`);
  for (let part = 0; part < 10; part++) fs.mkdirSync(join(folder, `part${part}`));
  while (count < 100) edit();
  count = 0;
  const rows = [["Checkpoints", "Warm save", "Cold save", "Warm first page", "Store"]];
  for (const length of lengths) {
    const warm = await product.warm(async (client) => {
      while (count < length) await (edit(), client.call("save", { type: "step" }));
      await client.call("list", { limit: 1 });
      return interleave(21, { save: () => client.call("save", {}), list: () => client.call("list", { limit: 50 }) }, { beforeRound: edit });
    });
    const cold = await interleave(11, { save: () => product.cli(["save"]) }, { beforeRound: edit });
    rows.push([formatCount(length), ms(warm.save), ms(cold.save), ms(warm.list), bytes(diskUse(product.store))]);
  }
  printTable("A long history, of one changed file in each checkpoint", rows);
}
