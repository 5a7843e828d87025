// A day of an agent's tool calls and a user's saves: what a boundary costs, and whether the History view slows down.
import * as fs from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "../src/model/agent-event";
import { formatCount } from "../src/model/wording";
import type { FolderClient } from "../src/service/client";
import { bytes, interleave, median, ms, printTable, time } from "./measure";
import { diskUse, Product } from "./programs";
import { generate, randomNumbers, sourceText } from "./trees";

const FILES = 2000;
const BOUNDARIES = 5000;
const PAGE = 50;

class Day {
  readonly product: Product;
  readonly times: Record<string, number[]> = {};
  boundaries = 0;
  private readonly random = randomNumbers(1);
  private readonly paths: string[];

  constructor(root: string, name: string) {
    const folder = join(root, name);
    generate(folder, { files: FILES, folders: 200, bytes: 5000 });
    this.paths = (fs.readdirSync(folder, { recursive: true }) as string[]).filter((path) =>
      path.endsWith(".ts"),
    );
    this.product = new Product(join(root, `home-${name}`), folder);
    this.product.cli(["save"]);
  }

  private async boundary(kind: string, work: () => Promise<unknown>) {
    (this.times[kind] ??= []).push(await time(work));
    this.boundaries++;
  }

  private edit(path: string) {
    fs.appendFileSync(join(this.product.folder, path), sourceText(this.random, 100));
  }

  private send(client: FolderClient, kind: string, what: AgentEvent["what"]) {
    const event = { agent: "claude", session: "day", id: String(this.boundaries), what } as const;
    return this.boundary(kind, () => client.call("agentEvent", event));
  }

  /** Twelve edits of four files, each followed by a command that changes nothing. Then the user saves five times. */
  async turn(client: FolderClient) {
    const { folder } = this.product;
    const own = Array.from({ length: 4 }, () => this.paths[this.random(FILES)]!);
    await this.send(client, "Prompt, or end of a turn", {
      kind: "prompt",
      prompt: `Task ${this.boundaries}`,
    });
    for (let call = 0; call < 12; call++) {
      const path = own[call % own.length]!;
      const [paths, command] = [[join(folder, path)], { command: "ls", directory: folder }];
      await this.sendCall(client, { kind: "tool-start", paths }, () => this.edit(path), {
        kind: "edit",
        paths,
      });
      await this.sendCall(client, { kind: "command-start", ...command }, undefined, {
        kind: "command-end",
        ...command,
        exitCode: 0,
      });
    }
    await this.send(client, "Prompt, or end of a turn", { kind: "turn-end" });
    for (let save = 0; save < 5; save++) await this.save(client, own[0]!);
  }

  private async sendCall(
    client: FolderClient,
    start: AgentEvent["what"],
    work: (() => void) | undefined,
    end: AgentEvent["what"],
  ) {
    const event = { agent: "claude", session: "day", id: `call-${this.boundaries}` } as const;
    await this.boundary("Nothing changed", () => client.call("agentEvent", { ...event, what: start }));
    work?.();
    await this.boundary(work ? "A tool's edit" : "Nothing changed", () =>
      client.call("agentEvent", { ...event, what: end }),
    );
  }

  async save(client: FolderClient, path = this.paths[0]!) {
    const write = { action: "save" as const, paths: [path] };
    await this.boundary("Nothing changed", () => client.call("editorWrite", write));
    const startedAt = Date.now();
    this.edit(path);
    await this.boundary("A save in the editor", () => client.call("editorWrite", { ...write, startedAt }));
  }
}

export async function busyDay(root: string) {
  const [empty, busy] = [new Day(root, "empty"), new Day(root, "busy")];
  const before = diskUse(busy.product.store);
  const firstPage = (client: FolderClient) =>
    client.call("rows", { limit: PAGE, inherited: true, work: "own" });
  await busy.product.warm(async (client) => {
    while (busy.boundaries < BOUNDARIES) {
      await busy.turn(client);
      await firstPage(client);
    }
  });
  const all = Object.values(busy.times).flat();
  const sum = (times: number[]) => times.reduce((total, each) => total + each, 0);
  printTable(
    `A day on ${formatCount(FILES)} files, which added ${bytes(diskUse(busy.product.store) - before)}`,
    [
      ["Boundary", "Count", "Median", "In all"],
      ...Object.entries({ ...busy.times, All: all }).map(([kind, times]) => [
        kind,
        formatCount(times.length),
        ms(median(times)),
        ms(sum(times)),
      ]),
    ],
  );

  const views = await empty.product.warm((ofEmpty) =>
    busy.product.warm(async (ofBusy) => {
      const opening = {
        empty: await time(() => firstPage(ofEmpty)),
        busy: await time(() => firstPage(ofBusy)),
      };
      const pages = { empty: () => firstPage(ofEmpty), busy: () => firstPage(ofBusy) };
      const beforeRound = async () => (await empty.save(ofEmpty), await busy.save(ofBusy));
      const waiting = {
        empty: () => ofEmpty.call("review", { withPatches: false }),
        busy: () => ofBusy.call("review", { withPatches: false }),
      };
      return {
        "The view opens": opening,
        "It refreshes after a save": await interleave(41, pages, { beforeRound }),
        "What waits for review, after a save": await interleave(11, waiting, { beforeRound }),
      };
    }),
  );
  const cold = (...args: string[]) =>
    interleave(5, { empty: () => empty.product.cli(args), busy: () => busy.product.cli(args) });
  const rows = {
    ...views,
    "Cold list": await cold("list"),
    "Cold turns": await cold("turns"),
    "Cold review": await cold("review", "--stat"),
    "Cold prune": await cold("prune", "--yes"),
  };
  printTable("Beside the same project with no history", [
    ["", "Empty", "After the day"],
    ...Object.entries(rows).map(([name, times]) => [name, ms(times.empty), ms(times.busy)]),
  ]);
}
