import { mkdtemp, readFile, rm, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isatty } from "node:tty";
import { stripVTControlCharacters } from "node:util";
import { Option } from "commander";
import { withoutLauncherVariables } from "../../agents/connect";
import type { CommitDraft, CommitResult } from "../../model/commit";
import { CheckpointError, messageOf, toCheckpointError } from "../../model/errors";
import { advise } from "../../model/remedy";
import { plural } from "../../model/wording";
import { describeBranch, describeCommitted, messageIn, textToEdit } from "../../model/wording/commit";
import {
  commitChanges,
  draftCommit,
  editWithGit,
  type CommitOptions,
} from "../../service/tasks/commit/commit";
import type { CommandDefinition } from "../command";
import { canAsk, confirmPlan } from "../confirmation";
import { usageError } from "../failure";
import { DRY_RUN, type WriteOptions } from "../folder-write";
import { repeated } from "../input/option-values";
import type { Invocation } from "../invocation";
import { EXIT, type Report } from "../report";
import { section } from "../text/layout";
import { styled, verbatim, type Line } from "../text/line";
import { warningLines } from "../text/session";

interface Options extends WriteOptions {
  turn?: string[];
  message?: string[];
  file?: string;
  withRewrites?: boolean;
}

const REWRITES_HINT = "To commit your version of those lines, add --with-rewrites.";

export const commit: CommandDefinition<[], Options> = {
  name: "commit",
  summary: "make a git commit of the kept changes, or of some turns alone",
  json: "{commit, message, branch, files, safety, warnings}",
  details:
    "Your own edits, other turns' and whatever is staged stay out of it. Git runs your hooks, and signs as usual.\nWithout a message, git's editor opens on a draft from the prompts. With --yes, the message names only the files.\n\nExamples:\n  checkpoint commit\n  checkpoint commit --turn latest -m \"Retry failed uploads\"",
  options: [
    new Option("--turn <REF>", "commit this turn's changes, kept or not; may be repeated").argParser(
      repeated,
    ),
    new Option("-m, --message <TEXT>", "the message; each further one is a paragraph").argParser(repeated),
    new Option("-F, --file <FILE>", "take the message from a file").conflicts("message"),
    new Option("--with-rewrites", "where you have rewritten an agent's lines, commit your version"),
    DRY_RUN,
  ],
  async run(invocation, _operands, { turn = [], message: paragraphs, file, withRewrites, dryRun }) {
    const given = file === undefined ? paragraphs?.join("\n\n") : await readMessage(file);
    const output = hookOutput(invocation);
    const options: CommitOptions = {
      folder: await invocation.realFolder(),
      environment: withoutLauncherVariables(process.env),
      turns: turn,
      withRewrites,
      call: (name, input) => invocation.callAcrossRestarts(name, input, { isCancellable: false }),
      signal: invocation.signal,
      hasTerminal: [0, 1, 2].some(isatty),
      onOutput: output.add,
    };
    const make = (message: string, digest?: string): Promise<Report> =>
      commitChanges(options, { message, digest }).finally(output.end).then(reportOn, offerRewrites);
    if (given !== undefined && !dryRun) return make(given);

    const draft = await draftCommit(options, { isDryRun: dryRun });
    const message = given ?? (invocation.options.yes ? draft.plainMessage : draft.message);
    const plan = {
      commit: null,
      message,
      branch: draft.branch,
      files: draft.files,
      warnings: draft.warnings,
    };
    if (dryRun) return { json: plan, text: [...draftLines(draft, message), "Nothing was committed."] };
    if (invocation.options.yes) return make(message, draft.digest);
    if (!invocation.options.json && canAsk(invocation.stdout))
      return editAndCommit(invocation, options, draft, make);
    if (!invocation.options.json) await invocation.stderr.writeLines(draftLines(draft, message));
    throw new CheckpointError(
      "CONFIRMATION_REQUIRED",
      "The drafted message may quote private prompts, and cannot be edited here, so nothing was committed.",
      "Give a message with -m, or add --yes for one that names only the files.",
      { plan },
    );
  },
};

function offerRewrites(error: unknown): never {
  const { code, message, advice, data } = toCheckpointError(error);
  throw data?.rewritten
    ? new CheckpointError(code, message, advise`${advice} ${REWRITES_HINT}`, data)
    : error;
}

async function readMessage(file: string): Promise<string> {
  try {
    return messageIn(await readFile(file, "utf8"));
  } catch (error) {
    throw usageError(`The message could not be read (${messageOf(error)}).`, "Check the path after --file.");
  }
}

async function editAndCommit(
  invocation: Invocation,
  options: CommitOptions,
  draft: CommitDraft,
  make: (message: string, digest: string) => Promise<Report>,
): Promise<Report> {
  const directory = await mkdtemp(join(tmpdir(), "checkpoint-message-"));
  // Editors know a commit's message by this name.
  const file = join(directory, "COMMIT_EDITMSG");
  let isWorthKeeping = false;
  try {
    await writeFile(
      file,
      textToEdit(draft.message, draft, "Save and close to commit. An empty message cancels."),
    );
    const { mtimeMs } = await stat(file);
    const hasWorked = await editWithGit(options, file);
    const message = messageIn(await readFile(file, "utf8"));
    isWorthKeeping = message !== "" && message !== draft.message;
    if (!hasWorked)
      throw new CheckpointError(
        "CANCELLED",
        "Git's editor failed, so nothing was committed.",
        "Set core.editor with `git config`, or give a message with -m.",
      );
    if (message === "")
      throw new CheckpointError(
        "CANCELLED",
        "The message is empty, so nothing was committed.",
        "The changes are as they were.",
      );
    // An editor that returns at once, as one without its option to wait does, has shown nothing.
    if (message === draft.message && (await stat(file)).mtimeMs === mtimeMs)
      await confirmPlan(invocation, {
        plan: draft,
        text: ["The draft was not saved in the editor.", ...draftLines(draft, message)],
      });
    const report = await make(message, draft.digest);
    isWorthKeeping = false;
    return report;
  } catch (error) {
    if (!isWorthKeeping) throw error;
    const { code, message, advice, data } = toCheckpointError(error);
    const again = invocation.spell(
      "commit",
      ...options.turns.flatMap((ref) => ["--turn", ref]),
      ...(options.withRewrites ? ["--with-rewrites"] : []),
      "--file",
      file,
    );
    throw new CheckpointError(
      code,
      message,
      advise`${advice} Your message is kept: \`${again}\` uses it.`,
      data,
    );
  } finally {
    if (!isWorthKeeping) await rm(directory, { recursive: true, force: true });
  }
}

/** Passes on what the hooks print, a line at a time. With --json, a failure has it in its data. */
function hookOutput({ options, stderr }: Invocation): {
  add: (text: string) => void;
  end: () => Promise<void>;
} {
  let [rest, written] = ["", Promise.resolve()];
  const add = (text: string): void => {
    const lines = (rest + text).split(/\r?\n/);
    rest = lines.pop() ?? "";
    const shown = lines.map((line) => verbatim(stripVTControlCharacters(line)));
    // The commit is not given up because its output cannot be shown.
    if (!options.json) written = written.then(() => stderr.writeLines(shown)).catch(() => undefined);
  };
  const end = (): Promise<void> => {
    if (rest !== "") add("\n");
    return written;
  };
  return { add, end };
}

function draftLines({ files, branch, warnings, rewritten }: CommitDraft, message: string): Line[] {
  return [
    ...section(
      `${plural(files.length, "file")} to commit on ${describeBranch(branch)}:`,
      files,
      ({ kind, path, from }) => [styled("dim", kind), from === undefined ? path : `${from} → ${path}`],
      100,
    ),
    "Message:",
    ...message.split("\n").map((line) => verbatim(`  ${line}`.trimEnd())),
    ...warningLines(warnings),
    ...(rewritten.length > 0 ? [REWRITES_HINT] : []),
  ];
}

function reportOn(result: CommitResult): Report {
  const needsCare = result.warnings.some(({ code }) => code === "HOOK_ADDED" || code === "INDEX_BEHIND");
  return {
    json: result,
    text: [describeCommitted(result), ...warningLines(result.warnings)],
    exitCode: needsCare ? EXIT.partial : EXIT.done,
  };
}
