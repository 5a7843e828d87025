// Gives an agent a copy of a conversation, under a new id, where it keeps its own. It then resumes that like any other.
// Nothing that is there already is changed, and the original need not exist any more.
import { execFile } from "node:child_process";
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { agentHome } from "../connect/agent-home";
import { readText } from "../connect/files";
import { withoutLauncherVariables } from "../connect/launcher-scripts";
import { Payload } from "../hooks/payload";

/** A conversation, up to where it is rewound to. */
export interface Original {
  session: string;
  /** One JSON entry each. */
  lines: string[];
  /** The directory to start the agent in, given the one that the log names. */
  startIn(logged: string | undefined): string;
  environment: NodeJS.ProcessEnv;
}

export interface LogCopy {
  session: string;
  cwd: string;
  make(): Promise<void>;
  remove(): Promise<void>;
}

/** Each gives `undefined` when the agent could not open a copy of this conversation. None writes anything yet. */
export const LOG_COPIES: ReadonlyMap<string, (original: Original) => LogCopy | undefined> = new Map(
  Object.entries({ claude, codex, gemini, copilot, opencode }),
);

function claude(original: Original): LogCopy {
  const { lines, environment } = original;
  const session = randomUUID();
  const cwd = original.startIn(entryOf(lines.find((line) => line.includes('"cwd":'))).string("cwd"));
  const project = cwd.replace(/[^a-z0-9]/gi, "-").slice(0, 200);
  // A prompt is logged as soon as it is queued, which may be turns before it is sent.
  const kept = lines.filter((line) => !line.startsWith('{"type":"queue-operation"'));
  const path = join(agentHome("claude", environment), "projects", project, `${session}.jsonl`);
  return inFile(path, renamed({ ...original, lines: kept }, session), { session, cwd });
}

function codex(original: Original): LogCopy {
  const session = randomUUID();
  const cwd = original.startIn(entryOf(original.lines[0]).object("payload").string("cwd"));
  const time = timeInName();
  const day = time.slice(0, 10).split("-");
  const path = join(
    agentHome("codex", original.environment),
    "sessions",
    ...day,
    `rollout-${time}-${session}.jsonl`,
  );
  return inFile(path, renamed(original, session), { session, cwd });
}

/** Gemini CLI has a directory for each one that it was started in, and a log names that only by its hash. */
function gemini(original: Original): LogCopy | undefined {
  const home = agentHome("gemini", original.environment);
  const projects = entryOf(readText(join(home, "projects.json")) ?? undefined).object("projects");
  const hash = entryOf(original.lines[0]).string("projectHash");
  const cwd = original.startIn(
    projects.names.find((path) => createHash("sha256").update(path).digest("hex") === hash),
  );
  const project = projects.string(cwd);
  if (project === undefined) return undefined;
  const session = randomUUID();
  const name = `session-${timeInName().slice(0, 16)}-${session.slice(0, 8)}.jsonl`;
  // It deletes conversations by the age that they state.
  const touch = JSON.stringify({ $set: { lastUpdated: new Date().toISOString() } });
  return inFile(join(home, "tmp", project, "chats", name), [...renamed(original, session), touch], {
    session,
    cwd,
  });
}

function copilot(original: Original): LogCopy | undefined {
  const start = entryOf(original.lines[0]).object("data");
  // VS Code's own agent writes a log of the same shape, and never reads it.
  if (start.has("vscodeVersion")) return undefined;
  const session = randomUUID();
  const cwd = original.startIn(start.object("context").string("cwd"));
  const directory = join(agentHome("copilot", original.environment), "session-state", session);
  const copy = inFile(join(directory, "events.jsonl"), renamed(original, session), { session, cwd });
  return { ...copy, remove: () => rm(directory, { recursive: true, force: true }) };
}

/** opencode keeps conversations in a database, so it is asked to import the copy. */
function opencode(original: Original): LogCopy {
  // An id begins with its time, which gives the order. Messages and parts need new ones too.
  const ending = randomBytes(3).toString("hex");
  const renew = (id: string): string => id.slice(0, -ending.length) + ending;
  const session = renew(original.session);
  const [head = "{}", ...messages] = renamed(original, session).map((line) =>
    line.replace(/(?<=[^\\]")(msg|prt)_\w{26}(?=")/g, renew),
  );
  const { info } = JSON.parse(head) as { info?: { time?: object } };
  const cwd = original.startIn(new Payload(info).string("directory"));
  const titled = { title: "Rewound conversation", ...info, time: { ...info?.time, updated: Date.now() } };
  const run = async (...args: string[]): Promise<void> =>
    void (await promisify(execFile)("opencode", args, {
      cwd,
      env: withoutLauncherVariables(original.environment),
      timeout: 120_000,
    }));
  return {
    session,
    cwd,
    async make() {
      const directory = await mkdtemp(join(tmpdir(), "checkpoint-"));
      try {
        const file = join(directory, "conversation.json");
        await writeFile(file, `{"info":${JSON.stringify(titled)},"messages":[${messages.join()}]}`);
        await run("import", file);
      } finally {
        await rm(directory, { recursive: true, force: true });
      }
    },
    remove: () => run("session", "delete", session),
  };
}

function inFile(path: string, lines: string[], facts: Pick<LogCopy, "session" | "cwd">): LogCopy {
  return {
    ...facts,
    async make() {
      await mkdir(dirname(path), { recursive: true, mode: 0o700 });
      await writeFile(path, `${lines.join("\n")}\n`, { flag: "wx", mode: 0o600 });
    },
    remove: () => rm(path, { force: true }),
  };
}

/** Only where the id is a whole value. Inside a text, such as a path that a tool printed, it still means the original. */
function renamed({ lines, session: old }: Original, session: string): string[] {
  return lines.map((line) => line.replaceAll(`:${JSON.stringify(old)}`, `:${JSON.stringify(session)}`));
}

function entryOf(json: string | undefined): Payload {
  return Payload.parse(json ?? "");
}

/** 2026-12-31T20-42-35 */
function timeInName(): string {
  return new Date().toISOString().slice(0, 19).replaceAll(":", "-");
}
