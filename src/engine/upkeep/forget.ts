// Purges stored bytes from all history. Ids and trees stay as they are, and readers take what is gone as skipped.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { ParsedInputOf } from "../../model/operations";
import type { Warning } from "../../model/results";
import type { Forgotten } from "../../model/storage";
import { isAtOrUnder } from "../../model/paths";
import { nameSome, plural } from "../../model/wording";
import { readConfig } from "../../store/config-file";
import { putJson } from "../../store/object-writer";
import { readRemotes } from "../../store/remote-files";
import { withholdEvent } from "../../store/withhold";
import { statInFolder } from "../../workspace/live-file";
import { updateConfig } from "../config";
import type { Engine } from "../engine";
import { dropDownload } from "../sharing/download";
import { requireSettled } from "../write/lease";
import { findPath, findSession, type Secrets } from "./secrets";
import { requireWholeJournal, Survey } from "./survey";

export async function forget(
  engine: Engine,
  { what, dryRun }: ParsedInputOf<"forget">,
  activity: Activity,
): Promise<Forgotten> {
  const { store } = engine;
  if (what.kind === "path" && what.path === "")
    throw new CheckpointError(
      "INVALID_INPUT",
      "The whole folder cannot be forgotten.",
      "Name a file or a folder in it.",
    );
  const find = (): Promise<Secrets> => {
    requireWholeJournal(engine);
    requireSettled(store.ledger);
    return what.kind === "path"
      ? findPath(engine, what.path, activity)
      : findSession(engine, what.session, activity);
  };
  const planned = await find();
  if (dryRun) return describe(engine, what, planned, false);
  // A file that is included by name would be stored again by the next save.
  if (what.kind === "path")
    await updateConfig(engine, activity, ({ include }) => ({
      include: include.filter((path) => !planned.paths.includes(path)),
    }));

  const secrets = await engine.inTurn(activity, () =>
    store.transact(activity, async ({ objects, commit }) => {
      const found = await find();
      const replacements = new Map(
        [...found.objects].map(([hash, list]) => [hash, list && putJson(objects.twice, list)]),
      );
      commit([withholdEvent(objects, { replacements, paths: found.paths, leftOut: new Set() })]);
      return found;
    }),
  );

  const unwanted = new Set(secrets.objects.keys());
  const survey = await store.rereading(async () => {
    const taken = await Survey.take(engine, activity, unwanted);
    await taken.mark(taken.entries);
    await taken.markTheRest();
    return taken;
  });
  // Any waste at all, since versions that no checkpoint names any more may be among it.
  const damaged = await survey.compact(({ waste }) => waste > 0);
  await engine.inTurn(activity, () => store.withLock(activity, () => store.distrustRecentTree()));
  await engine.catalog.purge(activity);
  dropDownload(store);
  const held = [...unwanted].filter((hash) => store.objects.holds(hash));
  if (damaged > 0 || held.some((hash) => !survey.needed.copies.has(hash))) {
    throw new CheckpointError(
      damaged > 0 ? "STORE_DAMAGED" : "IO_ERROR",
      `Not all of it could be purged: ${damaged > 0 ? "it shares a pack with damaged content" : "it was saved again meanwhile"}.`,
      damaged > 0
        ? "Run `checkpoint verify --repair`, delete what stays damaged, and forget it again."
        : "Forget it again.",
    );
  }
  return describe(engine, what, { ...secrets, shared: (secrets.shared ?? 0) + held.length }, true);
}

function describe(
  { fs, folder, store }: Engine,
  what: ParsedInputOf<"forget">["what"],
  secrets: Secrets,
  applied: boolean,
): Forgotten {
  const warnings: Warning[] = [];
  if (what.kind === "path") {
    const others = secrets.paths.filter((path) => !isAtOrUnder(path, what.path));
    if (others.length > 0)
      warnings.push({
        code: "FORGETTING",
        message: `${nameSome(others)} had the same bytes, and those versions go too.`,
      });
    if (statInFolder(fs, folder, what.path)) {
      const message = `${what.path} is still in the folder, and new contents would be saved. List it in .checkpointignore to stop that.`;
      warnings.push({ code: "FORGETTING", message });
    }
  } else if (readConfig(store)["agents.transcripts"]) {
    const message =
      "If the session goes on, its whole transcript is copied again. Run `checkpoint config agents.transcripts off` to stop that.";
    warnings.push({ code: "FORGETTING", message });
  }
  if (secrets.shared) {
    const message = `Not purged: ${plural(secrets.shared, "text")} that another session, a channel or part of a larger file has too, byte for byte.`;
    warnings.push({ code: "FORGETTING", message });
  }
  const sides = store.ledger.threads.flatMap(({ side }) => side?.folder ?? []);
  if (sides.length > 0) {
    const message = `A thread in a folder of its own has its own history. Forget it in ${nameSome(sides)} too.`;
    warnings.push({ code: "FORGETTING", message });
  }
  const pushedTo = readRemotes(store).flatMap(({ name, approved }) => (approved ? name : []));
  if (pushedTo.length > 0)
    warnings.push({ code: "FORGETTING", message: `What was pushed to ${nameSome(pushedTo)} stays there.` });
  return {
    applied,
    objects: secrets.objects.size,
    checkpoints: secrets.checkpoints,
    paths: secrets.paths,
    warnings,
  };
}
