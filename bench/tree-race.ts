// Saves and restores of one tree, beside both baselines.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { FolderClient } from "../src/service/client";
import { formatCount } from "../src/model/wording";
import { longestHold } from "./host-thread";
import { bytes, interleave, ms, printTable, ratio, time } from "./measure";
import { diskUse, Product, run, ShadowGit } from "./programs";
import { randomNumbers } from "./trees";

/** Long enough for a file's stamp to be trusted, as it is by the time that an agent's turn ends. */
const SETTLE_MS = 40;
const IDLE_MS = 10_000;

export async function raceOn(title: string, root: string, folder: string, rounds: number) {
  const rows = [["", "Checkpoint", "Default git", "Ratio", "Tuned git", "Ratio"]];
  const row = (name: string, format: (value: number) => string, ours: number, ...others: number[]) =>
    rows.push([name, format(ours), ...others.flatMap((other) => [format(other), ratio(other / ours)])]);
  const git = new ShadowGit(join(root, "git"), folder);
  const tuned = new ShadowGit(join(root, "tuned"), folder, true);
  const [cold, warm] = ["cold", "warm"].map((name) => new Product(join(root, name), folder)) as [
    Product,
    Product,
  ];
  const flush = () => run("sync", [], { env: process.env });
  const first = (work: () => unknown) => {
    flush();
    // Read just before, since a machine may have dropped the files from its cache during the last contender's turn.
    run("sh", ["-c", "tar -cf - . | wc -c"], { cwd: folder, env: process.env });
    return time(work);
  };

  const peak = warm.peakOf("save");
  const [gitFirst, oursFirst, tunedFirst] = [
    await first(() => git.save()),
    await first(() => cold.cli(["save"])),
    await first(() => tuned.save()),
  ];
  row("first save", ms, oursFirst, gitFirst, tunedFirst);
  row("its disk use", bytes, diskUse(cold.store), diskUse(git.directory), diskUse(tuned.directory));
  const borrower = new ShadowGit(join(root, "borrower"), folder, true);
  const borrowing = await first(() => (borrower.borrow(git.directory), borrower.save()));
  rows.push([
    "first save, git borrowing a repository",
    ms(oursFirst),
    "",
    "",
    ms(borrowing),
    ratio(borrowing / oursFirst),
  ]);

  const files = git.files();
  const captured = cold
    .json("show", "latest")
    .changes.filter(({ hash }) => hash)
    .map(({ path }) => path);
  assert.deepEqual(captured.sort(), files.toSorted(), "Both sides must capture the same files.");
  const editable = files.filter(
    (path) => !path.includes(".git") && fs.lstatSync(join(folder, path)).isFile(),
  );
  const random = randomNumbers(1);
  const choose = (count: number) => {
    const chosen = new Set<string>();
    while (chosen.size < Math.min(count, editable.length)) chosen.add(editable[random(editable.length)]!);
    return [...chosen];
  };
  const edit = (paths: string[]) => {
    for (const path of paths) fs.appendFileSync(join(folder, path), `// edit ${random(1e9)}\n`);
    return sleep(SETTLE_MS);
  };
  const beforeRound = () => edit(choose(10));
  const saveTen = async (client: FolderClient, type: "user" | "step") =>
    assert.equal((await client.call("save", { type })).checkpoint.counts.modified, 10);
  const baselines = { git: () => git.save(), tuned: () => tuned.save() };
  flush();

  const coldTimes = await interleave(
    rounds,
    { ...baselines, ours: () => assert.equal(cold.json("save").counts.modified, 10) },
    { beforeRound },
  );
  const idle = await warm.warm(async (client, memory) => {
    await client.call("save", {});
    const full = await interleave(
      rounds,
      { ...baselines, ours: () => saveTen(client, "user") },
      { beforeRound },
    );
    row("save of 10 changes, warm, full scan", ms, full.ours, full.git, full.tuned);
    const step = await interleave(
      rounds,
      { ...baselines, ours: () => saveTen(client, "step") },
      { beforeRound },
    );
    row("step checkpoint from the watcher", ms, step.ours, step.git, step.tuned);
    row("cold `checkpoint save`", ms, coldTimes.ours, coldTimes.git, coldTimes.tuned);

    const payload = () =>
      JSON.stringify({
        hook_event_name: "UserPromptSubmit",
        session_id: "bench",
        cwd: folder,
        prompt: `Turn ${random(1e9)}`,
      });
    const hook = await interleave(
      2 * rounds,
      {
        node: () => run(process.execPath, ["-e", ""], { env: warm.env }),
        ours: () => warm.cli(["hook", "claude"], payload()),
      },
      { beforeRound },
    );
    const [last] = await client.call("list", { limit: 1 });
    assert.deepEqual([last!.turn?.role, last!.counts.modified], ["start", 10]);
    rows.push([
      "whole hook process, warm",
      ms(hook.ours),
      `${ratio(hook.ours / hook.node)} a bare Node start of ${ms(hook.node)}`,
    ]);

    await sleep(IDLE_MS);
    const afterSaves = memory();

    for (const count of [10, 1000]) {
      const paths = choose(count);
      const contents = () => paths.map((path) => fs.readFileSync(join(folder, path), "latin1"));
      const [before, ref] = [contents(), (await client.call("save", {})).checkpoint.id];
      const [gitMark, tunedMark] = [git, tuned].map((each) => (each.save(), each.mark())) as [string, string];
      const times = await interleave(
        Math.min(rounds, 5),
        {
          git: () => (git.save(), git.restore(gitMark)),
          tuned: () => (tuned.save(), tuned.restore(tunedMark)),
          ours: () => client.call("restore", { ref }),
        },
        {
          beforeEach: () => edit(paths).then(flush),
          afterEach: () => assert.deepEqual(contents(), before, "A restore must be exact."),
        },
      );
      assert.equal(git.git("status", "--porcelain"), "", "A restore must change nothing else.");
      row(
        `restore of ${formatCount(paths.length)} files, with its safety save`,
        ms,
        times.ours,
        times.git,
        times.tuned,
      );
    }
    await sleep(IDLE_MS);
    return { afterSaves, afterRestores: memory() };
  });
  rows.push(
    ["peak memory of the first save", bytes(peak)],
    ["memory of the idle warm engine, after the saves", bytes(idle.afterSaves)],
    ["the same, after the restores", bytes(idle.afterRestores)],
  );
  rows.push([
    "longest hold on the editor's thread",
    ms(await longestHold(root, folder, () => edit(choose(1000)))),
  ]);
  printTable(`${title}: ${formatCount(files.length)} files, medians of ${rounds}`, rows);
}
