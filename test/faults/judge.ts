// Decides whether the promises were kept after one fault.
import assert from "node:assert/strict";
import { CheckpointError } from "../../src/model/errors";
import type { Outcome, SaveResult } from "../../src/model/results";
import type { LocalClient } from "../../src/service/clients/local-client";
import type { Snapshot } from "../support/disk/files";
import { without, type Machine } from "../support/disk/machine";
import type { SimulatedDisk } from "../support/disk/simulated-disk";
import {
  assertOnlyAppended,
  assertSame,
  checkEngineAgrees,
  checkStored,
  committedBytes,
  differences,
} from "./history-checks";
import type { Operation } from "./scenario";

/** What the caller was told. After a crash, that is nothing. */
export type Told = "done" | "partly done" | "failed" | "nothing";

const TEMPORARY = /(^|\/)\.checkpoint-tmp-/;

export class Judge {
  private readonly before: Snapshot;
  private readonly after: Snapshot;
  private readonly committed: ReturnType<typeof committedBytes>;
  private readonly judged = new Set<string>();

  constructor(
    start: Machine,
    private readonly operation: Operation,
  ) {
    this.before = start.snapshot();
    this.after = operation.folder?.after ?? this.before;
    this.committed = operation.replacesFiles ? [] : committedBytes(start);
  }

  hearError(error: unknown): Told {
    assert.ok(error instanceof CheckpointError, `the error has no code: ${String(error)}`);
    assert.notEqual(error.code, "INTERNAL", error.message);
    return "failed";
  }

  /** Notes the checkpoints that a result acknowledges. */
  hearResult(machine: Machine, result: unknown): Told {
    const {
      applied,
      safety,
      checkpoint,
      skipped = [],
    } = (result ?? {}) as Partial<Outcome | (SaveResult & Outcome)>;
    if (applied === false) return "failed";
    const leftOut = skipped
      .filter(({ path, reason }) => reason === "unwritable" || !machine.ignored.includes(path))
      .map(({ path }) => path);
    const holding = (files: Snapshot) => without(files, [...machine.ignored, ...leftOut]);
    if (leftOut.length > 0 && applied) return "partly done";
    if (safety) machine.acknowledged.set(safety, holding(this.before));
    if (checkpoint) machine.acknowledged.set(checkpoint.id, holding(this.after));
    return "done";
  }

  /** A new process finds the disk as it is. Runs with the same `state` left the same, so one is enough. */
  async afterRestart(machine: Machine, told: Told, state: string) {
    if (this.judged.has(`${told} ${state}`)) return;
    this.judged.add(`${told} ${state}`);
    const { folder } = this.operation;
    if (told === "done") this.survivesPowerCut(machine);
    if (told === "done")
      this.operation.durable?.(machine.on((machine.fs as SimulatedDisk).afterPowerCut("dropped")));
    const toReverse = machine.on((machine.fs as SimulatedDisk).copy());
    await machine.withClient((client) => this.carryOn(machine, client, told, { verifies: true }));
    this.survivesPowerCut(machine);
    if (!folder || differences(toReverse.snapshot(), this.before).length === 0) return;
    await toReverse.call(folder.reverse);
    assertSame(
      toReverse.snapshot(),
      folder.reversed ?? this.before,
      `${folder.reverse} did not bring the old folder back`,
    );
    this.survivesPowerCut(toReverse);
  }

  /** Checks what is there, finishes the operation, and saves once more. */
  async carryOn(machine: Machine, client: LocalClient, told: Told, { verifies = false } = {}) {
    const { act, folder, achieved, mendsHistory } = this.operation;
    this.checkFolder(machine, told);
    if (told !== "done" && mendsHistory) await act(client);
    assertOnlyAppended(machine, this.committed);
    const committed = committedBytes(machine);
    if (verifies) await checkEngineAgrees(client, checkStored(machine, this.before));

    if (folder) {
      const { interrupted } = await client.call("overview", {});
      assert.ok(!interrupted || told !== "done", "a write that succeeded is still open");
      const result = interrupted
        ? await client.call("continueRestore", {})
        : told !== "done" && !this.isNew(machine) && (await act(client));
      const { skipped = [] } = (result || {}) as Partial<Outcome>;
      assertSame(
        machine.snapshot(),
        this.after,
        `finishing did not give the new folder (skipping ${JSON.stringify(skipped)})`,
      );
    }
    await machine.save({}, client);
    if (achieved && told !== "done") await act(client);
    await achieved?.(machine);
    assertOnlyAppended(machine, this.operation.replacesFiles ? [] : committed);
    checkStored(machine, this.before);
  }

  private isNew(machine: Machine) {
    return differences(machine.snapshot(), this.after).length === 0;
  }

  private survivesPowerCut(machine: Machine) {
    const later = machine.on((machine.fs as SimulatedDisk).afterPowerCut("dropped"));
    assertSame(later.snapshot(), machine.snapshot(), "a later power cut changed the folder");
    checkStored(later, this.before);
  }

  private checkFolder(machine: Machine, told: Told) {
    const { before, after } = this;
    const now = machine.snapshot();
    if (told === "done")
      return assertSame(now, after, "it reported success, but the folder is not the new one");
    const { folder } = this.operation;
    if (!folder || (told === "failed" && !folder.through))
      return assertSame(now, before, "the folder was changed");
    const isWritten = (path: string) =>
      [after, folder.through ?? after].some((state) => now[path] === state[path]);
    for (const path of differences(now, before).filter((each) => !isWritten(each))) {
      // A folder gets its mode last, and a name is free for a moment between a file and a folder.
      const isFolder = (files: Snapshot) => files[path]?.startsWith("directory") ?? false;
      const isBetween = now[path]
        ? isFolder(now) && (isFolder(before) || isFolder(after))
        : isFolder(before) !== isFolder(after);
      assert.ok(isBetween || TEMPORARY.test(path), `${path} is neither old nor new`);
    }
  }
}
