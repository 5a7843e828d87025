// A month of an agent's turns and a user's saves, none of it pruned: how soon a search answers, and what it costs a save.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "../src/model/agent-event";
import { formatCount } from "../src/model/wording";
import type { FolderClient } from "../src/service/client";
import { bytes, median, ms, printTable, time } from "./measure";
import { diskUse, DIST, Product } from "./programs";
import { generate, randomNumbers, sourceText } from "./trees";

const [FILES, DAYS, TURNS, EDITS, SAVES, ROUNDS] = [2000, 22, 25, 12, 5, 3];

/** Each with the number of hits that it must have. */
const QUERIES: [title: string, text: string, hits: number][] = [
  ["A common word", "export", 30],
  ["A line in one file, there all month", "line of the month", 1],
  ["A line that was removed yesterday", `line of day ${DAYS - 2};`, 1],
  ["A prompt of a week ago", `Task ${DAYS - 6}.3:`, 1],
  ["A line that only the oldest version has", "line of the first version", 1],
  ["A text that is nowhere", "Math.min(cap)", 0],
];

export async function fillMonth(product: Product) {
  const { folder, home } = product;
  generate(folder, { files: FILES, folders: 200, bytes: 5000 });
  const paths = (fs.readdirSync(folder, { recursive: true }) as string[])
    .filter((path) => path.endsWith(".ts"))
    .map((path) => join(folder, path));
  fs.appendFileSync(paths[0]!, "// line of the month\n");
  const marked = join(folder, "marked.ts");
  fs.writeFileSync(marked, "// line of the first version\n");
  product.cli(["save"]);
  const random = randomNumbers(1);
  await product.warm(async (client) => {
    let events = 0;
    for (let day = 0; day < DAYS; day++) {
      fs.writeFileSync(marked, `// line of day ${day};\n`);
      const transcript = join(home, `log-${day}.jsonl`);
      const send = (what: AgentEvent["what"]) =>
        client.call("agentEvent", {
          agent: "claude",
          session: `day-${day}`,
          id: String(events++),
          transcript,
          what,
        });
      const log = (type: string, content: unknown) =>
        fs.appendFileSync(transcript, `${JSON.stringify({ type, message: { content } })}\n`);
      for (let turn = 0; turn < TURNS; turn++) {
        const own = Array.from({ length: 4 }, () => paths[random(FILES)]!);
        const prompt = `Task ${day}.${turn}: carry on`;
        await send({ kind: "prompt", prompt });
        log("user", prompt);
        for (let call = 0; call < EDITS; call++) {
          const [path, id, text] = [own[call % own.length]!, `call-${events}`, sourceText(random, 100)];
          fs.appendFileSync(path, text);
          log("assistant", [
            { type: "tool_use", id, name: "Edit", input: { file_path: path, new_string: text } },
          ]);
          log("user", [
            {
              type: "tool_result",
              tool_use_id: id,
              content: fs
                .readFileSync(path, "utf8")
                .slice(-4000)
                .replace(/\/\/.*/, ""),
            },
          ]);
          await send({ kind: "edit", paths: [path] });
        }
        await send({ kind: "turn-end" });
        for (let save = 0; save < SAVES; save++) {
          fs.appendFileSync(own[0]!, sourceText(random, 100));
          await client.call("save", { type: "step" });
        }
      }
    }
    await client.call("list", { limit: 1 });
  });
}

async function searchWarm(client: FolderClient, text: string, expected: number) {
  const started = performance.now();
  let first: number | undefined;
  const onProgress = ({ hits }: { hits?: unknown[] }) =>
    void (hits?.length && (first ??= performance.now() - started));
  const { hits } = await client.call("search", { text, limit: 30 }, { onProgress });
  assert.equal(hits.length, expected, text);
  const end = performance.now() - started;
  return { first: first ?? end, end };
}

/** Until the command prints its first hit. */
async function searchCold({ folder: cwd, env }: Product, text: string) {
  const started = performance.now();
  const child = spawn(process.execPath, [join(DIST, "cli.js"), "search", text], { cwd, env });
  const ended = once(child, "exit");
  await once(child.stdout, "data");
  const first = performance.now() - started;
  child.kill();
  await ended;
  return first;
}

export async function measureSearch(product: Product) {
  const repeat = async <T>(work: () => Promise<T>) => {
    const results: T[] = [];
    while (results.length < ROUNDS) results.push(await work());
    return results;
  };
  const rows: string[][] = [];
  const { count, saves, indexing } = await product.warm(async (client) => {
    const { length: count } = await client.call("list", {});
    const unindexed = ms((await searchWarm(client, "Math.min(cap)", 0)).end);
    const indexing = [unindexed, ms(await time(() => client.call("scrub", {})))];
    for (const [title, text, hits] of QUERIES) {
      const runs = await repeat(() => searchWarm(client, text, hits));
      rows.push([
        title,
        hits ? ms(median(runs.map(({ first }) => first))) : "",
        ms(median(runs.map(({ end }) => end))),
      ]);
    }
    const save = async () => {
      const times: number[] = [];
      while (times.length < 11) {
        fs.appendFileSync(join(product.folder, "marked.ts"), "// more\n");
        times.push(await time(() => client.call("save", { type: "step" })));
      }
      return ms(median(times));
    };
    const alone = await save();
    const [meanwhile] = await Promise.all([save(), client.call("search", { text: "Math.min(cap)" })]);
    const byAgent = () => time(() => client.call("search", { text: "export", limit: 20, byAgent: true }));
    return { count, indexing, saves: [alone, meanwhile, ms(await byAgent()), ms(await byAgent())] };
  });
  for (const [index, [, text, hits]] of QUERIES.entries())
    rows[index]!.push(hits ? ms(median(await repeat(() => searchCold(product, text)))) : "");
  printTable(
    `Searching ${formatCount(count)} checkpoints of ${formatCount(FILES)} files, in ${bytes(diskUse(product.store))}`,
    [["", "First hit", "Done", "First hit, cold"], ...rows],
  );
  printTable("The index", [
    ["A whole search without it", "The scrub that first writes it", "Its size"],
    [...indexing, bytes(diskUse(join(product.store, "search-index")))],
  ]);
  printTable("On a warm engine", [
    ["A save", "During a search", "An agent's first search", "Its next"],
    saves,
  ]);
}

export async function search(root: string, folder: string) {
  const product = new Product(join(root, "home"), folder);
  await fillMonth(product);
  await measureSearch(product);
}
