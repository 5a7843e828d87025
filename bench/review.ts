// One turn that changes 200 files: how long the list takes to follow a keep or an undo.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "../src/model/agent-event";
import type { Review } from "../src/model/review";
import { median, ms, printTable, time } from "./measure";
import { environmentIn, Product, run } from "./programs";
import { generate } from "./trees";

const [FILES, CHANGED, HUNKS, ROUNDS] = [2000, 200, 3, 21];

const hunksOf = ({ files }: Review) => files.flatMap(({ hunks }) => hunks.map(({ id }) => id));

export async function review(root: string, folder: string) {
  generate(folder, { files: FILES, folders: 200, bytes: 5000 });
  const product = new Product(join(root, "home"), folder);
  const git = (...args: string[]) =>
    run("git", args, { cwd: folder, env: environmentIn(join(root, "home")) });
  git("init", "-q");
  git("add", "-A");
  git("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "First");
  product.cli(["save"]);
  const paths = (fs.readdirSync(folder, { recursive: true }) as string[])
    .filter((path) => path.endsWith(".ts") && fs.statSync(join(folder, path)).size > 2000)
    .slice(0, CHANGED);

  const times: Record<string, number[]> = {};
  const measure = async (name: string, work: () => unknown) =>
    void (times[name] ??= []).push(await time(work));
  await product.warm(async (client) => {
    let events = 0;
    const send = (what: AgentEvent["what"], id = String(events++)) =>
      client.call("agentEvent", { agent: "claude", session: "bench", id, what });
    const command = { command: "./rewrite", directory: folder };
    await send({ kind: "prompt", prompt: "Rename it everywhere" });
    await send({ kind: "command-start", ...command }, "call");
    for (const path of paths) {
      const lines = fs.readFileSync(join(folder, path), "utf8").split("\n");
      for (let hunk = 0; hunk < HUNKS; hunk++)
        lines[Math.floor((lines.length * hunk) / HUNKS)] += " // renamed";
      fs.writeFileSync(join(folder, path), lines.join("\n"));
    }
    await send({ kind: "command-end", ...command, exitCode: 0 }, "call");
    await send({ kind: "turn-end" });

    let left: Review = { files: [], turns: [], kept: [] };
    const list = async () => (left = await client.call("review", { withPatches: false }));
    const keep = async (hunks: string[]) =>
      (left = await client.call("keepChanges", { hunks, withPatches: false }));
    await measure("The list first appears", list);
    assert.equal(hunksOf(left).length, CHANGED * HUNKS);
    for (let round = 0; round < ROUNDS; round++) {
      await measure("It is read again", list);
      await measure("Keep a hunk", () => keep(hunksOf(left).slice(0, 1)));
      await measure("Undo a hunk", async () => {
        await client.call("undoChanges", { hunks: hunksOf(left).slice(0, 1) });
        await list();
      });
      await measure("Keep a file", () => keep(left.files.at(-1)!.hunks.map(({ id }) => id)));
    }
    assert.equal(hunksOf(left).length, (CHANGED - ROUNDS) * HUNKS - 2 * ROUNDS);
    await measure("Keep all the rest", () => keep(hunksOf(left)));
    assert.deepEqual(left.files, []);
  });
  printTable(`Reviewing a turn of ${CHANGED} files, in a project of ${FILES}`, [
    ["", "Times", "Median", "Slowest"],
    ...Object.entries(times).map(([name, all]) => [
      name,
      String(all.length),
      ms(median(all)),
      ms(Math.max(...all)),
    ]),
  ]);
}
