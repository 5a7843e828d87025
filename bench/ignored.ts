// What a large ignored folder adds to a save, however its files are spread.
import * as fs from "node:fs";
import { join } from "node:path";
import { bytes, interleave, ms, printTable } from "./measure";
import { diskUse, Product } from "./programs";
import { TREES } from "./trees";

const LAYOUTS: Record<string, [folders: number, files: number]> = {
  None: [0, 0],
  "200,000 files in one folder": [1, 200_000],
  "200 folders of 1,000": [200, 1000],
  "500 folders of 400": [500, 400],
  "900 files, all kept": [9, 100],
};

export async function ignored(root: string) {
  const rows = [["Ignored", "Store", "Warm save", "Cold save"]];
  for (const [name, [folders, files]] of Object.entries(LAYOUTS)) {
    const folder = join(root, name);
    fs.mkdirSync(folder);
    TREES.small!(folder);
    fs.appendFileSync(join(folder, ".gitignore"), "\n/data\n");
    for (let each = 0; each < folders; each++) {
      fs.mkdirSync(join(folder, `data/${each}`), { recursive: true });
      for (let file = 0; file < files; file++)
        fs.writeFileSync(join(folder, `data/${each}/${file}`), `${each} ${file}`);
    }
    const product = new Product(`${folder} product`, folder);
    product.cli(["save"]);
    const size = diskUse(product.store);
    const beforeEach = () => fs.appendFileSync(join(folder, "edited.txt"), "a line\n");
    const { cold } = await interleave(15, { cold: () => product.cli(["save"]) }, { beforeEach });
    await product.warm(async (client) => {
      const { warm } = await interleave(31, { warm: () => client.call("save", {}) }, { beforeEach });
      rows.push([name, bytes(size), ms(warm), ms(cold)]);
    });
    fs.rmSync(folder, { recursive: true });
  }
  printTable("Beside an ignored folder", rows);
}
