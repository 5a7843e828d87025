// Runs an operation once for each call that it makes, with a fault at that call.
import assert from "node:assert/strict";
import { messageOf } from "../../src/model/errors";
import type { FileSystem } from "../../src/model/file-system";
import type { Outcome } from "../../src/model/results";
import { syncAll } from "../support/disk/files";
import { intercept, type Call, type Interceptor } from "../support/disk/intercept";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import type { Fault } from "./faults";
import { Judge, type Told } from "./judge";
import type { Operation, Scenario } from "./scenario";

export const CRASHES = ["kill", "dropped", "garbled", "subset"] as const;

export interface Findings {
  faults: number;
  violations: string[];
}

const passThrough: Interceptor = (_call, proceed) => proceed();

export class Sweep {
  /** The calls of an undisturbed run, each with the disk as it was just before. */
  readonly steps: { call: Call; disk: SimulatedDisk }[] = [];
  private readonly judge: Judge;
  private finished!: Machine;

  constructor(
    readonly start: Machine,
    private readonly operation: Operation,
    private readonly only = /./,
  ) {
    this.judge = new Judge(start, operation);
  }

  /** `sabotage` alters the product's calls, to show that a sweep notices. */
  static async of(scenario: Scenario, { sabotage = passThrough } = {}) {
    const disk = new SimulatedDisk();
    const start = new Machine(disk);
    start.write({ "./": "", "../home/": "" });
    const operation = await scenario.prepare(start);
    syncAll(disk, "/");
    const sweep = new Sweep(start, operation, scenario.only);
    await sweep.record(disk.copy(), sabotage);
    for (const wanted of scenario.reaches) {
      assert.ok(
        sweep.steps.some(({ call }) => wanted.test(describeCall(call))),
        `no call matches ${wanted}`,
      );
    }
    return sweep;
  }

  /** A kill or a power cut before each call, and after the last. */
  async crash(kind: (typeof CRASHES)[number]): Promise<Findings> {
    const findings: Findings = { faults: 0, violations: [] };
    const seeds = new Map<string, number>();
    const moments = [
      ...this.steps.map(({ call, disk }) => ({
        where: describeCall(call),
        machine: this.start.on(disk),
        told: "nothing" as Told,
      })),
      { where: "the end", machine: this.finished, told: "done" as Told },
    ];
    for (const [index, { where, machine, told }] of moments.entries()) {
      const disk = machine.fs as SimulatedDisk;
      // Calls that only read leave the disk as it was, and share a seed so that it is judged once.
      if (!seeds.has(disk.fingerprint())) seeds.set(disk.fingerprint(), index);
      const found = kind === "kill" ? disk.copy() : disk.afterPowerCut(kind, seeds.get(disk.fingerprint()));
      await count(findings, `${index}, ${where}`, () =>
        this.judge.afterRestart(machine.on(found), told, found.fingerprint()),
      );
    }
    return findings;
  }

  /** `freshDisk` gives a disk in the starting state. */
  async fail(
    fault: Fault,
    freshDisk = (): FileSystem => (this.start.fs as SimulatedDisk).copy(),
  ): Promise<Findings> {
    const findings: Findings = { faults: 0, violations: [] };
    for (let index = 0; ; index++) {
      const run = await this.run(this.start.on(freshDisk()), fault, index);
      if (!run) return findings;
      await count(findings, `${index}, ${run.where}`, run.check);
    }
  }

  private async record(disk: SimulatedDisk, sabotage: Interceptor) {
    this.finished = this.start.on(disk);
    let isRecording = false;
    const { fs } = intercept(disk, (call, proceed) => {
      if (isRecording && this.only.test(describeCall(call))) this.steps.push({ call, disk: disk.copy() });
      return sabotage(call, proceed);
    });
    const client = this.finished.connect(fs);
    isRecording = true;
    assert.equal(this.judge.hearResult(this.finished, await this.operation.act(client)), "done");
    isRecording = false;
    this.finished = this.finished.on(disk.copy());
    await client.close();
  }

  /** `undefined` when the operation ended before the fault's turn came. */
  private async run(machine: Machine, fault: Fault, index: number) {
    let chances = 0;
    let where: string | undefined;
    let current = passThrough;
    const effects: string[] = [];
    const { fs, openPaths } = intercept(machine.fs, (call, proceed) => {
      return current(call, (args) => {
        const result = proceed(args);
        if (hasEffect(call)) effects.push(describeCall(call).replace(/-[\da-f]{12,}/g, ""));
        return result;
      });
    });
    const client = machine.connect(fs);
    current = (call, proceed) => {
      if (!fault.strikes(call) || !this.only.test(describeCall(call)) || chances++ < index) return proceed();
      where = describeCall(call);
      return (current = fault.begin(machine.fs))(call, proceed);
    };
    const [settled] = await Promise.allSettled([this.operation.act(client)]);
    current = passThrough;
    if (where === undefined) return void (await client.close());
    const check = async () => {
      try {
        assert.deepEqual([...openPaths.values()], [], "descriptors were left open");
        const told =
          settled.status === "rejected"
            ? this.judge.hearError(settled.reason)
            : this.judge.hearResult(machine, settled.value);
        if (fault.isHarmless) assert.equal(told, "done");
        const state = JSON.stringify([
          effects,
          settled.status === "fulfilled" &&
            (settled.value as Partial<Outcome> | undefined)?.skipped?.map(({ path }) => path),
        ]);
        if (machine.fs instanceof SimulatedDisk)
          await this.judge.afterRestart(machine.on(machine.fs.copy()), told, state);
        await this.judge.carryOn(machine, client, told);
      } finally {
        await client.close();
      }
    };
    return { where, check };
  }
}

function hasEffect({ name, args }: Call) {
  return name === "open" ? args[1] === "create" : !/stat|^read|^realpath|^close|^freeBytes/.test(name);
}

function describeCall({ name, path }: Call) {
  return `${name} ${path}`;
}

async function count(findings: Findings, where: string, check: () => Promise<void>) {
  findings.faults++;
  try {
    await check();
  } catch (error) {
    findings.violations.push(`At call ${where}: ${messageOf(error)}`);
  }
}
