// A quick answer to "is this folder protected?". A check that throws is a finding, never a failure of the whole.
import { join } from "node:path";
import type { CallOptions } from "../../model/activity";
import { isFailure } from "../../model/checkpoint";
import { adviceOf, hasCode, hinting, toCheckpointError } from "../../model/errors";
import type { Diagnosis, Finding } from "../../model/health";
import type { ParsedInputOf } from "../../model/operations";
import { advise, type Advice } from "../../model/remedy";
import type { Overview } from "../../model/results";
import type { RemoteStatus } from "../../model/sharing";
import { storageProblems } from "../../model/wording/storage";
import { formatAge, formatBytes, nameSome, plural, titleOf } from "../../model/wording";
import { Lock } from "../../store/disk/lock";
import { STORE_FILES } from "../../store/directory/store-directory";
import type { FolderClient } from "../client";
import { listOrphans, type Place } from "../stores/relink";

const LOW_SPACE_BYTES = 200 * 1024 * 1024;

type Verdict = Omit<Finding, "name">;

const ok = (message: string, advice?: Advice): Verdict => ({
  status: "ok",
  message,
  hint: null,
  ...(advice && { advice }),
});
const warning = (message: string, advice: Advice): Verdict => ({
  status: "warning",
  message,
  ...hinting(advice),
});
const failed = (message: string, advice: Advice): Verdict => ({
  status: "failed",
  message,
  ...hinting(advice),
});

export async function doctor(
  place: Place,
  client: FolderClient,
  { passwords }: ParsedInputOf<"doctor">,
  options?: CallOptions,
): Promise<Diagnosis> {
  const { fs, folder, registry } = place;
  const checks: Finding[] = [];
  const check = async (
    name: string,
    look: () => Promise<Verdict | undefined> | Verdict | undefined,
  ): Promise<void> => {
    try {
      const verdict = await look();
      if (verdict) checks.push({ name, ...verdict });
    } catch (thrown) {
      if (hasCode(thrown, "CANCELLED")) throw thrown;
      const { message, advice } = toCheckpointError(thrown);
      checks.push({ name, ...failed(message, advice) });
    }
  };

  await check("Folder", () =>
    fs.stat(folder)
      ? ok(folder)
      : failed(`${folder} does not exist.`, "Restore a checkpoint to make it again."),
  );
  const opened: { overview?: Overview } = {};
  await check("Store", async () => {
    opened.overview = await client.call("overview", {}, options);
    return registry.find(folder)
      ? storeAccess(place, opened.overview.store)
      : ok("None yet. The first save makes it.");
  });
  const { overview } = opened;
  if (overview) {
    await check("Disk space", () =>
      registry.find(folder) ? diskSpace(fs.freeBytes(overview.store)) : undefined,
    );
    await check("Saving", () => saving(overview));
    await check("Restoring", () => restoring(overview));
    await check("Integrity", () => integrity(overview, client, options));
    for (const verdict of storage(overview)) checks.push({ name: "Storage", ...verdict });
    await check("Coverage", () => coverage(client, options));
    await check("Remotes", async () => {
      const remotes = await client.call("remotes", {}, options);
      const findings = remotes.map(async (remote) => ({
        name: `Remote ${remote.name}`,
        ...(await remoteHealth(
          remote,
          client.call("probeRemote", { name: remote.name, passwords }, options),
        )),
      }));
      checks.push(...(await Promise.all(findings)));
      return undefined;
    });
  }
  await check("Earlier history", () => {
    const orphan = listOrphans(place).find(({ isLikely }) => isLikely);
    return (
      orphan &&
      warning(
        `A history from ${orphan.folder} may be this folder's.`,
        advise`Run ${{ kind: "relink", from: orphan.folder }}.`,
      )
    );
  });
  return { ok: checks.every(({ status }) => status !== "failed"), checks };
}

function storeAccess({ fs }: Place, store: string): Verdict {
  // Taking the lock shows that the store can be written. Someone else holding it shows that too.
  Lock.tryAcquire(fs, join(store, STORE_FILES.locks))?.release();
  const isOpenToOthers = fs.platform !== "win32" && ((fs.stat(store)?.mode ?? 0) & 0o077) !== 0;
  return isOpenToOthers ? warning(`Other users can read ${store}.`, "Run `chmod 700` on it.") : ok(store);
}

function diskSpace(free: number): Verdict {
  const message = `${formatBytes(free)} free on the store's disk.`;
  return free < LOW_SPACE_BYTES
    ? warning(message, "Free some space, or saves will start to fail.")
    : ok(message);
}

function saving({ saveFailure, latest }: Overview): Verdict {
  if (saveFailure) return failed(`The last save failed. ${saveFailure.message}`, adviceOf(saveFailure));
  if (!latest) return warning("This folder has no checkpoint yet.", advise`Run ${{ kind: "save" }}.`);
  return ok(`Newest checkpoint: ${titleOf(latest)}, ${formatAge(latest.createdAt)}.`);
}

function restoring({ interrupted }: Overview): Verdict {
  if (!interrupted) return ok("Nothing is unfinished.");
  return failed(
    `The last ${interrupted.kind} did not finish.`,
    advise`Run ${{ kind: "finishWrite" }} to finish it.`,
  );
}

async function integrity(
  { warnings }: Overview,
  client: FolderClient,
  options?: CallOptions,
): Promise<Verdict> {
  const isKnown = warnings.some(({ code }) => code === "STORE_DAMAGED");
  const found = isKnown ? undefined : await client.call("spotCheck", {}, options);
  if (!found || found.isDamaged)
    return failed("Damage has been seen in the store.", advise`Run ${{ kind: "repair" }}.`);
  const { read, scrubbedAt, scrubFailure } = found;
  if (scrubFailure)
    return warning(
      `The last background scrub failed. ${scrubFailure}`,
      advise`Once that is put right, run ${{ kind: "verify" }}.`,
    );
  if (read === "everything") return ok("No damage in the newest checkpoint, and no new damage in any block.");
  const rest = scrubbedAt
    ? `The background scrub last got through the store ${formatAge(scrubbedAt)}.`
    : "The background scrub has not got through the store yet.";
  const what =
    read === "newest" ? "the newest checkpoint" : "the part of the newest checkpoint that was read";
  return ok(`No damage in ${what}. ${rest}`, advise`${{ kind: "verify" }} reads everything.`);
}

function storage({ warnings }: Overview): Verdict[] {
  const verdicts = storageProblems(warnings).map(({ code, cause = "", advice = "" }) =>
    // Its own advice is to run the doctor.
    warning(
      cause,
      code === "REPEATED_FAILURES"
        ? advise`Put right what the other checks found. If they found nothing, run ${{ kind: "verify" }}, which reads everything.`
        : advice,
    ),
  );
  return verdicts.length > 0
    ? verdicts
    : [ok("No warning.", advise`${{ kind: "showStorage" }} measures the store.`)];
}

/** The folder is protected without it, so the worst is a warning. */
async function remoteHealth(remote: RemoteStatus, probe: Promise<{ checkpoints: number }>): Promise<Verdict> {
  const { name, failure, mirror, approved, lastPushedAt } = remote;
  try {
    const { checkpoints } = await probe;
    const push = advise`Run ${{ kind: "push", remote: name }}.`;
    if (failure)
      return warning(`Unhealthy: it answers now, but the last push failed. ${failure.message}`, push);
    if (mirror && !approved)
      return warning("It is not mirrored to until you agree to what a push holds.", push);
    const pushed = lastPushedAt
      ? `Last push: ${formatAge(lastPushedAt)}.`
      : "Nothing was pushed from here yet.";
    return ok(`It lists ${plural(checkpoints, "checkpoint")}. ${pushed}`);
  } catch (thrown) {
    if (hasCode(thrown, "CANCELLED")) throw thrown;
    const { message, advice } = toCheckpointError(thrown);
    return warning(`Unhealthy. ${message}`, advice);
  }
}

async function coverage(client: FolderClient, options?: CallOptions): Promise<Verdict> {
  const { unprotected } = await client.call("coverage", {}, options);
  const unexpected = unprotected.filter(
    (each) => isFailure(each) || ["held-back", "too-large", "unsafe-name"].includes(each.reason),
  );
  if (unexpected.length > 0) {
    return warning(
      `Not protected: ${nameSome(unexpected.map(({ path }) => path))}.`,
      advise`Use ${{ kind: "listUnprotected" }} to see why.`,
    );
  }
  return ok(
    unprotected.length === 0
      ? "Everything is captured."
      : `Everything is captured but ${plural(unprotected.length, "excluded path")}.`,
  );
}
