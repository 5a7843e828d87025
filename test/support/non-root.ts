// Runs the real executable as a user whom permission bits bind: `nobody` when the tests run as root.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { dirname, join } from "node:path";
import { PROGRAM_FILES } from "../../src/service/clients/built-scripts";
import { Cli, CLI_PATH } from "./cli";
import { useScratch, type Declared, type Scratch } from "./scratch";

const NOBODY = 65534;
const isRoot = process.getuid?.() === 0;

export const NON_ROOT = isRoot ? { uid: NOBODY, gid: NOBODY } : { uid: userInfo().uid, gid: userInfo().gid };

/** Gives the non-root user everything that the test has written. */
export function handOver(scratch: Scratch) {
  if (isRoot) execFileSync("chown", ["-hR", `${NON_ROOT.uid}:${NON_ROOT.gid}`, scratch.root]);
}

class NonRootCli extends Cli {
  constructor(
    scratch: Scratch,
    private readonly programs: { node: string; cli: string },
  ) {
    super(scratch);
  }

  override run(args: string[]) {
    const { scratch, programs } = this;
    handOver(scratch);
    const options = { ...NON_ROOT, cwd: scratch.folder, env: scratch.env, input: "", timeout: 50_000 };
    const { error, status, stdout, stderr } = spawnSync(programs.node, [programs.cli, ...args], options);
    if (error) throw error;
    return { status, bytes: stdout, stdout: stdout.toString(), stderr: stderr.toString() };
  }
}

/** Call once in a `describe`: gives a function that makes a scratch folder and that user's command line. */
export function useNonRoot() {
  const makeScratch = useScratch();
  const programs = { node: process.execPath, cli: "" };

  // The checkout, and Node itself, may be under a home directory that no one else can enter.
  before(() => {
    const directory = fs.mkdtempSync(join(tmpdir(), "chk-programs-"));
    fs.chmodSync(directory, 0o755);
    const copy = (from: string, name: string) => {
      fs.copyFileSync(from, join(directory, name));
      fs.chmodSync(join(directory, name), 0o755);
      return join(directory, name);
    };
    programs.cli = copy(CLI_PATH, "cli.js");
    for (const name of PROGRAM_FILES) copy(join(dirname(CLI_PATH), name), name);
    const askForUid = () => spawnSync(programs.node, ["-p", "process.geteuid()"], { ...NON_ROOT, cwd: "/" });
    if (askForUid().error) programs.node = copy(process.execPath, "node");
    assert.equal(askForUid().stdout.toString().trim(), String(NON_ROOT.uid));
    assert.notEqual(NON_ROOT.uid, 0);
  });
  after(() => {
    if (programs.cli) fs.rmSync(dirname(programs.cli), { recursive: true });
  });

  return (files: Record<string, Declared> = {}) => {
    const scratch = makeScratch(files);
    return { scratch, cli: new NonRootCli(scratch, programs) as Cli };
  };
}
