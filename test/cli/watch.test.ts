import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { useCli } from "../support/cli";
import { eventually } from "../host/eventually";
import { historyOf, useBackground } from "./background";

const BURST = "step Outside changes";

describe("command line: watch", () => {
  const start = useBackground();
  const setUp = useCli();
  const newestIs = (cli, expected) => eventually(() => assert.equal(historyOf(cli).at(-1), expected));

  it("follows another process through a Spec Kit project", async () => {
    const { cli, scratch } = setUp({ ".specify/memory/constitution.md": "# Rules\n" });
    cli.text(["config", "auto.burst", "off"]);
    const watch = start(cli, ["watch"]);
    await watch.prints(/Watching/);
    const write = (name, text) => scratch.write({ [`specs/001-login/${name}`]: text });

    write("spec.md", "# Feature Specification: Log-in\n");
    await newestIs(cli, "phase Start of Planning");
    write("plan.md", "# Plan\n");
    write("tasks.md", "- [ ] T001 Form\n- [ ] T002 Session\n- [ ] T003 Docs\n");
    await newestIs(cli, "phase Planning → Architecture");
    await eventually(() => assert.equal(cli.json(["phase"]).agent.tasks.length, 3));
    write("tasks.md", "- [x] T001 Form\n- [ ] T002 Session\n- [ ] T003 Docs\n");
    await newestIs(cli, "step Done: T001 Form");
    write("tasks.md", "- [x] T001 Form\n- [X] T002 Session\n- [ ] T003 Docs\n");
    await newestIs(cli, "step Done: T002 Session");

    assert.deepEqual(historyOf(cli), [
      "auto Baseline",
      "phase Start of Planning",
      "phase Planning → Architecture",
      "phase Architecture → Implementation",
      "step Done: T001 Form",
      "step Done: T002 Session",
    ]);
    assert.match(cli.text(["status"]), /Implementation, step 3 of 3.*Plan +specs\/001-login \(spec-kit\)/s);
    const stdout = `Watching ${scratch.folder}. Press Ctrl-C to stop.\n`;
    assert.deepEqual(await watch.stop("SIGINT"), { status: 0, stdout, stderr: "" });
  });

  it("stands by while another engine has the folder, then takes over", async () => {
    const { cli, scratch } = setUp({ a: "1" });
    cli.text(["config", "auto.settle", "100ms"]);
    const first = start(cli, ["watch", "--json"]);
    await first.prints(/\n/);
    const second = start(cli, ["watch"]);
    await second.prints(/Another engine/);
    const { status, stdout } = await first.stop("SIGTERM");
    const ready = {
      folder: scratch.folder,
      baseline: cli.json(["show", "latest"]).id,
      standingBy: false,
      automatic: true,
    };
    assert.deepEqual([status, JSON.parse(stdout)], [0, ready]);
    scratch.write({ a: "22" });
    await newestIs(cli, BURST);
  });

  it("ends when its folder has gone, and fails when it cannot take the baseline", async () => {
    const { cli, scratch } = setUp({ a: "1", b: "" });
    cli.text(["config", "maxFiles", "1"]);
    assert.equal(cli.error(["watch"], 1).code, "FOLDER_REFUSED");
    cli.text(["config", "maxFiles", "--unset"]);
    const watch = start(cli, ["watch"]);
    await watch.prints(/Watching/);
    fs.rmSync(scratch.folder, { recursive: true });
    const { status, stderr } = await watch.ended;
    assert.deepEqual([status, stderr], [0, "Stopped watching: the folder has gone.\n"]);
  });

  it("leaves a typed time to the time zone of whoever typed it", async () => {
    const { cli } = setUp({ a: "1" });
    await start(cli, ["watch"], { env: { TZ: "Pacific/Honolulu" } }).prints(/Watching/);
    const { id, createdAt } = cli.json(["show", "latest"]);
    assert.equal(cli.json(["show", `@${createdAt.slice(0, 19)}`], { env: { TZ: "UTC" } }).id, id);
  });

  it("neither scans nor writes while automatic checkpoints are off", async () => {
    const { cli, scratch } = setUp({
      "src/a": "1",
      ".checkpoint.json": '{"tasks": "todo.md"}',
      "todo.md": "- [ ] One\n",
    });
    cli.text(["save", "first"]);
    const { store } = cli.json(["status"]);
    for (const setting of ["auto.settle 100ms", "auto.interval 100ms", "auto.enabled off"])
      cli.text(["config", ...setting.split(" ")]);
    const log = join(scratch.root, "calls");
    const env = {
      FILE_CALLS: log,
      NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, "file-calls.cjs"))}`,
    };
    const counts = () => {
      const calls = fs.readFileSync(log, "utf8").split("\n");
      const count = (text) => calls.filter((call) => call.includes(text)).length;
      return {
        writes: count(`write ${store}`),
        looks: count(scratch.path("src")),
        watches: count("watch /"),
      };
    };

    const off = start(cli, ["watch"], { env });
    await off.prints(/Automatic checkpoints are off/);
    scratch.write({ "src/a": "22", "todo.md": "- [x] One\n" });
    // Longer than every trigger's delay, and than the wait before caches are written.
    await sleep(4000);
    await off.stop("SIGINT");
    assert.deepEqual([counts(), historyOf(cli)], [{ writes: 0, looks: 0, watches: 0 }, ["user first"]]);

    await start(cli, ["watch"], { env }).prints(/Watching/);
    cli.text(["config", "auto.enabled", "on"]);
    await newestIs(cli, "step Done: One");
    assert.ok(
      Object.values(counts()).every((count) => count > 0),
      JSON.stringify(counts()),
    );
  });
});
