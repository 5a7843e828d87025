// The jobs of each part of the test run. A part throws when something that it needs cannot be had.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { packExtension } from "../packaging/extension.mjs";
import { ensureAgents } from "../setup/agents.mjs";
import { ensureCodeServer } from "../setup/code-server-install.mjs";
import { serverPrograms } from "../setup/database-servers.mjs";
import { npm } from "../setup/dependencies.mjs";
import { ensureNewGit } from "../setup/new-git.mjs";
import { packageFile, userCache } from "../setup/places.mjs";
import { ensureChromium, ensureGit, ensureTmux, MissingProgram } from "../setup/programs.mjs";
import { folderInMemory, needsNoDisk } from "./in-memory.mjs";
import { installExtension } from "./lean-editor.mjs";
import { offline } from "./offline.mjs";
import { SAVER_SUITE } from "./selection.mjs";

/** 718, and 8 for delta channels. */
const SAVER_SUITE_TESTS = 726;
const EDITOR_WITH_AGENTS = "test/ui/rewind.test.ts";
const FOLDERS_WITH_SERVERS = ["test/remotes", "test/sharing"];

const folderOf = (file) => file.split("/").slice(0, 2).join("/");
// These make much short-lived garbage, and a larger nursery saves them about a tenth of their time.
const tool = (path, ...args) => [
  process.execPath,
  "--min-semi-space-size=32",
  "--max-semi-space-size=64",
  packageFile(path),
  ...args,
];

function checks({ tier }) {
  return [
    { name: "lint", command: tool("eslint/bin/eslint.js", "--max-warnings=0", ".") },
    { name: "format", command: tool("prettier/bin/prettier.cjs", "--check", ".") },
    { name: "types", command: tool("typescript/bin/tsc", "-p", ".") },
    { name: "webview types", command: tool("typescript/bin/tsc", "-p", "src/webview") },
    {
      name: "import rules",
      command: tool("dependency-cruiser/bin/dependency-cruise.mjs", "--output-type=err-long", "src"),
    },
    { name: "import rules can fail", command: [process.execPath, "scripts/testing/prove-import-rules.mjs"] },
  ].filter(({ name }) => tier.checks?.test(name));
}

async function unit(run, files) {
  await ensureGit();
  const inMocha = files.filter((file) => file !== SAVER_SUITE);
  const jobs = files.includes(SAVER_SUITE) ? [saverSuiteJob(run)] : [];
  const memory = folderInMemory();
  for (const folder of new Set(inMocha.map(folderOf))) {
    const inFolder = inMocha.filter((file) => folderOf(file) === folder);
    const env = { ...privateEnv(run), ...(folder === "test/package" && npmEnv()) };
    try {
      if (FOLDERS_WITH_SERVERS.includes(folder)) Object.assign(env, await serverPrograms());
      if (folder === "test/workspace") env.CHECKPOINT_NEW_GIT = await ensureNewGit();
      jobs.push(...folderJobs(run, folder, inFolder, env, memory));
    } catch (error) {
      jobs.push({ name: folder, problem: error.message });
    }
  }
  return jobs;
}

/** One job, or two when only some of the files need a disk. */
function folderJobs(run, folder, files, env, memory) {
  const inMemory = memory ? files.filter(needsNoDisk) : [];
  const onDisk = files.filter((file) => !inMemory.includes(file));
  if (inMemory.length === 0) return [mochaJob(run, folder, files, env)];
  const jobs = [mochaJob(run, folder, inMemory, { ...env, CHECKPOINT_TEST_SCRATCH: memory })];
  if (onDisk.length > 0) jobs.push(mochaJob(run, `${folder}, on disk`, onDisk, env));
  return jobs;
}

function saverSuiteJob(run) {
  const name = "LangGraph's saver suite";
  const stats = statsFile(run, name);
  const flags = run.grep === undefined ? [] : [`--testNamePattern=${run.grep}`];
  return {
    name,
    stats,
    expected: run.grep === undefined ? SAVER_SUITE_TESTS : undefined,
    env: { ...privateEnv(run), CHECKPOINT_TEST_STATS: stats },
    command: tool(
      "vitest/vitest.mjs",
      "run",
      "--no-color",
      "--config=test/langgraph/vitest.config.mts",
      ...flags,
    ),
  };
}

/** What npm would have found through the real HOME, so that it installs from the cache that `npm ci` filled. */
function npmEnv() {
  const setting = (name) =>
    execFileSync(npm[0], [...npm.slice(1), "config", "get", name], { encoding: "utf8" }).trim();
  return {
    npm_config_cache: setting("cache"),
    npm_config_userconfig: setting("userconfig"),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
    CHECKPOINT_TEST_NPM: JSON.stringify(npm),
  };
}

/** Real agents, against a scripted model. Each file has a network of its own. */
async function live(run, files) {
  await ensureGit();
  await ensureTmux();
  const env = { ...privateEnv(run), CHECKPOINT_TEST_SCRATCH: folderInMemory() };
  return Promise.all(files.map((file) => withAgents(mochaJob(run, file, [file], env))));
}

async function withAgents(job) {
  const env = { ...job.env, CHECKPOINT_TEST_AGENTS: await agents() };
  return { ...job, env, command: await offline(job.command) };
}

let findingAgents;
const agents = () => (findingAgents ??= ensureAgents());

async function host(run, files) {
  await ensureGit();
  let programs = {};
  const flags = ["--extension", run.extension, ...grepFlag(run)];
  try {
    programs = await editorPrograms();
  } catch (error) {
    if (!(error instanceof MissingProgram)) throw error;
    console.log(`${error.message}\nThe host suite will download desktop VS Code instead.`);
    flags.push("--desktop", userCache());
  }
  const isMultiRoot = (file) => /[./]multi-root\.test\.ts$/.test(file);
  const launches = [
    ...(run.tier.keyboards ?? [undefined]).map((keyboard) => ({
      name: keyboard ? `test/host, ${keyboard} keys` : "test/host",
      args: files.filter((file) => !isMultiRoot(file)),
      mode: [],
      env: keyboard && { CHECKPOINT_TEST_KEYBOARD: keyboard },
    })),
    { name: "test/host, multi-root", args: files.filter(isMultiRoot), mode: ["--multi-root"] },
  ];
  const launch = [process.execPath, "--require", "tsx/cjs", "test/host/launch.ts", ...flags];
  return launches
    .filter(({ args }) => args.length > 0)
    .map(({ name, args, mode, env }) => {
      const stats = statsFile(run, name);
      const command = [...launch, "--stats", stats, ...mode, ...args];
      return { name, stats, command, editor: true, env: { ...editorEnv(run, programs), ...env } };
    });
}

async function ui(run, files) {
  await ensureGit();
  const env = editorEnv(run, await editorPrograms());
  const vsix = await packExtension(run.extension, join(run.folder, "checkpoint.vsix"));
  env.CHECKPOINT_TEST_VSIX = vsix;
  env.CHECKPOINT_TEST_EXTENSIONS = await installExtension(env.CHECKPOINT_CODE_SERVER, vsix);
  return Promise.all(
    files.map((file) => {
      const job = { ...mochaJob(run, file, ["--timeout=240000", file], env), editor: true };
      return file === EDITOR_WITH_AGENTS ? withAgents(job) : job;
    }),
  );
}

export const parts = { checks, unit, live, host, ui };

/** Needs nothing from `npm ci`, so it can run beside that. A failure is reported by the part that it stops. */
export async function fetchPrograms({ parts: chosen, filesOf }) {
  if (chosen.includes("host") || chosen.includes("ui")) await Promise.allSettled([editorPrograms()]);
  if (
    chosen.includes("unit") &&
    filesOf("unit").some((file) => FOLDERS_WITH_SERVERS.includes(folderOf(file)))
  )
    await Promise.allSettled([serverPrograms()]);
}

let findingEditor;

async function editorPrograms() {
  const found = await (findingEditor ??= Promise.allSettled([ensureCodeServer(), ensureChromium()]));
  const failure = found.find(({ status }) => status === "rejected");
  if (failure) throw failure.reason;
  return { CHECKPOINT_CODE_SERVER: found[0].value, CHECKPOINT_CHROMIUM: found[1].value };
}

function mochaJob(run, name, args, env) {
  const stats = statsFile(run, name);
  const reporter = ["--reporter=test/support/counting-reporter.cjs", `--reporter-option=stats=${stats}`];
  return {
    name,
    stats,
    env,
    command: tool("mocha/bin/mocha.js", "--exit", ...reporter, ...grepFlag(run), ...args),
  };
}

function grepFlag({ grep }) {
  return grep === undefined ? [] : [`--grep=${grep}`];
}

function statsFile(run, name) {
  return join(run.folder, `${encodeURIComponent(name)}.json`);
}

/** Keeps even a test that forgets its scratch environment away from the user's own files. */
function privateEnv(run) {
  const home = join(run.folder, "home");
  mkdirSync(home, { recursive: true });
  // Only npm may reach the network, and extra certificates slow every start of Node.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(XDG_\w+_HOME|GIT_\w+|NODE_EXTRA_CA_CERTS)$/.test(name),
  );
  return {
    ...Object.fromEntries(inherited),
    HOME: home,
    CHECKPOINT_HOME: join(home, "checkpoint"),
    NODE_COMPILE_CACHE: run.compileCache,
  };
}

/** VS Code and Chromium leave sockets and profiles in TMPDIR when they are killed. */
function editorEnv(run, programs) {
  return { ...privateEnv(run), ...programs, TMPDIR: run.folder };
}
