// Sends objects first and lists checkpoints last. The remote is asked each time what it lacks, and is read back to find
// what it has lost.
import type { Activity } from "../../model/activity";
import { CheckpointError, hasCode, warning } from "../../model/errors";
import type { OutputOf, ParsedInputOf } from "../../model/operations";
import { advise } from "../../model/remedy";
import type { Warning } from "../../model/results";
import type { Pushed, RemoteSettings } from "../../model/sharing";
import { describeDamage, describeUnsent } from "../../model/wording/sharing";
import type { Hash } from "../../model/tree";
import { plural } from "../../model/wording";
import { batchesOf } from "../../remotes/backend";
import type { Remote, RemoteEntry } from "../../remotes/remote";
import { noteExposedHashes } from "../../store/directory/exposed-hashes";
import { readRemoteHealth, type RemoteHealth } from "../../store/directory/remote-files";
import type { Engine } from "../engine";
import { withRemote } from "./connection";
import { changeDamageReport, listRemote, readDamageReport, withChecksum, type Listed } from "./remote-format";
import { ActiveSessions } from "./active-sessions";
import { Packer } from "./packer";
import { readBack, RemoteReader, SMALL_REMOTE } from "./read-back";
import {
  damageAfter,
  expiryOf,
  lossOf,
  noteHealth,
  notingFailure,
  rememberListed,
  unlistedAmong,
  type PushProgress,
} from "./remote-health";
import { findRemote, statusOf } from "./remotes";
import { requireSameProject } from "./same-project";
import { chooseForRemote, type Chosen } from "./selection";
import { revisionOf } from "./sent-checkpoint";
import { namingRefusals } from "./source";
import { Upload } from "./upload";
import { summarize, WholeOnly } from "./whole-only";

/** Each batch has all of its trees walked, and the remote checks all of its objects. */
const CHECKPOINTS_PER_BATCH = 500;
const MAX_RESENDS = 2;
const READ_BACK_EVERY_MS = 7 * 24 * 3_600_000;

type Check = ParsedInputOf<"push">["check"];

export function previewPush(
  engine: Engine,
  { name }: ParsedInputOf<"previewPush">,
  activity: Activity,
): Promise<OutputOf<"previewPush">> {
  const { store } = engine;
  const settings = findRemote(store, name);
  return store.rereading(async () => {
    const chosen = await chooseForRemote(engine, settings.threads, activity);
    return { remote: statusOf(store, settings), holds: await summarize(engine, chosen, settings, activity) };
  });
}

export async function push(
  engine: Engine,
  input: ParsedInputOf<"push">,
  activity: Activity,
): Promise<Pushed> {
  const { store } = engine;
  const settings = findRemote(store, input.name);
  const { name } = settings;
  if (!settings.approved)
    throw new CheckpointError(
      "CONFIRMATION_REQUIRED",
      `Nobody has yet agreed to what a push to "${name}" holds.`,
      advise`Run ${{ kind: "push", remote: name }}, which shows it first.`,
    );
  const result: Pushed = {
    remote: name,
    pushed: [],
    updated: 0,
    objects: 0,
    bytes: 0,
    mended: [],
    damaged: [],
    warnings: [],
  };
  const progress = { isWriting: false };
  await notingFailure(store, settings, progress, activity, () =>
    namingRefusals(`What "${name}" holds`, () =>
      withRemote(engine, settings, input, activity, (remote) =>
        despiteForgetting(engine, (requireNoPurge) => {
          const upload = new Upload(remote, result, activity, requireNoPurge);
          return new Push(engine, settings, remote, upload, result, activity).run(input.check, progress);
        }),
      ),
    ),
  );
  return result;
}

/** What is forgotten during a long push may already be in memory, so the push starts again without it. */
async function despiteForgetting<T>(
  { store }: Engine,
  work: (requireNoPurge: () => void) => Promise<T>,
): Promise<T> {
  const purged = new Error("something was forgotten meanwhile");
  for (;;) {
    const { purgedAt } = store.history;
    try {
      return await store.rereading(() =>
        work(() => {
          store.refresh();
          if (store.history.purgedAt !== purgedAt) throw purged;
        }),
      );
    } catch (error) {
      if (error !== purged) throw error;
    }
  }
}

class Push {
  private readonly health: RemoteHealth;
  /** Set once `run` has chosen the checkpoints. */
  private sessions!: ActiveSessions;

  constructor(
    private readonly engine: Engine,
    private readonly settings: RemoteSettings,
    private readonly remote: Remote,
    private readonly upload: Upload,
    private readonly result: Pushed,
    private readonly activity: Activity,
  ) {
    this.health = readRemoteHealth(engine.store, settings.name);
  }

  async run(check: Check, progress: PushProgress): Promise<void> {
    const { engine, settings, remote, result, activity } = this;
    const startedAt = Date.now();
    const chosen = await chooseForRemote(engine, settings.threads, activity);
    this.sessions = new ActiveSessions(engine, chosen, activity);
    const listed = await listRemote(remote);
    result.warnings = await requireSameProject(engine, settings, { remote, listed }, chosen, activity);
    result.warnings.push(...(await this.lossWarnings(chosen, listed)));

    progress.isWriting = true;
    const hasExpired = this.expiryTest();
    // Only the machine that took a checkpoint amends it, or two would undo each other's labels for ever.
    const due = chosen.filter((record) =>
      listed.has(record.id)
        ? !record.arrival?.sentAs && listed.get(record.id) !== revisionOf(record, settings)
        : !hasExpired(record),
    );
    const wholeOnly = new WholeOnly(engine, settings, this.sessions, activity);
    const listedNow = new Map(listed);
    for (const batch of batchesOf(due, CHECKPOINTS_PER_BATCH))
      await wholeOnly.send(batch, async (whole) => {
        if (whole.length > 0) await this.send(whole);
        for (const record of whole) {
          listedNow.set(record.id, revisionOf(record, settings));
          if (listed.has(record.id)) result.updated++;
          else result.pushed.push(record.id);
        }
      });
    // One that never left must not be taken later for one that the remote has lost.
    const unsent = due.find(({ id, number }) => !listedNow.has(id) && number > this.health.pushedUpTo);
    const pushedUpTo = unsent ? unsent.number - 1 : (chosen.at(-1)?.number ?? 0);
    // Noted now, so that it counts even if a long read-back is cancelled.
    await noteHealth(engine.store, settings, activity, () => ({
      ...rememberListed(settings, listed, { pushed: result.pushed, startedAt }),
      ...{ lastPushedAt: new Date().toISOString(), pushedUpTo, failure: null, readFailure: null },
    }));
    // After what is new, which must not wait for it, and which may rest on an object that is damaged there.
    await this.mend(
      chosen.filter(({ id }) => listedNow.has(id)),
      listedNow,
      check,
    );
    const named = new Set(result.damaged.map(({ id }) => id));
    const incomplete = wholeOnly.damaged.filter(({ id }) => !named.has(id));
    result.damaged = [...result.damaged, ...incomplete];
    if (incomplete.length > 0) result.warnings.push(describeUnsent(incomplete));
  }

  /** A directory that has gone may be a disk that is not mounted, and a push would fill the disk beneath it. */
  private async lossWarnings(chosen: Chosen[], listed: Listed): Promise<Warning[]> {
    const { settings, health } = this;
    const presence = await this.remote.presence();
    const loss = lossOf(settings, health, presence, listed);
    if (loss && presence !== "present")
      throw new CheckpointError("CONFIRMATION_REQUIRED", loss.message, loss.advice, { cause: loss.code });
    const { length } = unlistedAmong(settings, health, chosen, listed);
    if (!loss && length === 0) return [];
    const cause =
      loss?.message ??
      `The remote "${settings.name}" had lost ${plural(length, "checkpoint")} since the last push.`;
    return [{ code: "REMOTE_LOST", message: `${cause} What this folder has was sent again.` }];
  }

  /** Reads checkpoints back, and sends the damaged ones again. */
  private async mend(ours: Chosen[], listed: Listed, check: Check): Promise<void> {
    const { engine, settings, remote, result, health, activity } = this;
    const now = Date.now();
    const isDue = check === "all" || Math.abs(now - (health.checkedAt ?? now)) >= READ_BACK_EVERY_MS;
    const all = ours.map(({ id }) => id);
    const isSmall = !health.isLarge && result.bytes <= SMALL_REMOTE.bytes;
    const triesAll = isDue || (check === "small" && isSmall);
    const full = triesAll
      ? await readBack(remote, listed, { ids: all, onlyIfSmall: !isDue }, activity)
      : undefined;
    const suspects = new Set([
      ...(await readDamageReport(remote, listed)),
      ...(health.damage?.checkpoints ?? []).map(({ id }) => id),
    ]);
    const ids = full ? all : all.filter((id) => suspects.has(id));
    const read = full ?? (await readBack(remote, listed, { ids, onlyIfSmall: false }, activity));

    const damaged = new Map(read?.damaged.map((each) => [each.id, each]));
    // What lies beneath a damaged tree has not been read yet. One that is about to expire counts as missing.
    const lackingAmong = async (hashes: Hash[]): Promise<Hash[]> => {
      const unproven = hashes.filter((hash) => !read?.intact.has(hash));
      const lacking = await new RemoteReader(remote, activity).fetch(unproven, "contents");
      return [...new Set([...lacking, ...(await remote.missing(hashes))])];
    };
    const resend = async (batch: Chosen[]): Promise<void> => {
      try {
        const mended = await this.mendBeneath(batch, listed, lackingAmong);
        const rest = batch.filter(({ id }) => !mended.has(id));
        if (rest.length > 0) await this.send(rest, lackingAmong);
      } catch (error) {
        if (!hasCode(error, "STORE_DAMAGED")) throw error;
        // One that is damaged here too stays damaged there, and must not hold up the others.
        for (const one of batch.length > 1 ? batch : []) await resend([one]);
        return;
      }
      for (const { id } of batch) if (damaged.delete(id)) result.mended.push(id);
    };
    for (const batch of batchesOf(
      ours.filter(({ id }) => damaged.has(id)),
      CHECKPOINTS_PER_BATCH,
    ))
      await resend(batch);

    const whole = new Set(ids.filter((id) => !damaged.has(id)));
    if (suspects.size > 0) await changeDamageReport(remote, listed, { damaged: [], whole });
    result.damaged = [...damaged.values()];
    if (damaged.size > 0)
      result.warnings.push(
        warning(
          "REMOTE_DAMAGED",
          `The remote "${settings.name}" still has ${describeDamage(result.damaged)}, since the store here is damaged too.`,
          advise`Run ${{ kind: "repair" }}, then push again.`,
        ),
      );
    await noteHealth(engine.store, settings, activity, (old) => ({
      damage: damageAfter(old, listed, new Set(ids), result.damaged),
      checkedAt: full ? now : (old.checkedAt ?? now),
      isLarge: triesAll ? !full?.isSmall : !isSmall,
    }));
  }

  /**
   * Another machine's entry may hold more than ours would, such as private files, so its objects are mended beneath it.
   * Gives the checkpoints for which that was enough.
   */
  private async mendBeneath(
    batch: Chosen[],
    listed: Listed,
    lackingAmong: (hashes: Hash[]) => Promise<Hash[]>,
  ): Promise<Set<string>> {
    const { remote, settings, activity } = this;
    const theirs = batch.filter((record) => listed.get(record.id) !== revisionOf(record, settings));
    if (theirs.length === 0) return new Set();
    const { packer } = await this.pack(theirs);
    await this.upload.send(packer.objects.reader, [...packer.needs.values()], lackingAmong);
    const ids = theirs.map(({ id }) => id);
    const read = await readBack(remote, listed, { ids, onlyIfSmall: false }, activity);
    const damaged = new Set(read?.damaged.map(({ id }) => id));
    return new Set(ids.filter((id) => !damaged.has(id)));
  }

  private async send(
    batch: Chosen[],
    lackingAmong = (hashes: Hash[]): Promise<Hash[]> => this.remote.missing(hashes),
  ): Promise<void> {
    const { remote } = this;
    const plain = await this.pack(batch);
    for (let resends = 0; ; resends++) {
      // An entry replaces the one before, which may name the only copy of a version that was pruned here.
      const held = await this.heldAmong([...plain.packer.pruned], lackingAmong);
      const { packer, entries } = held.size > 0 ? await this.pack(batch, new Set(held.keys())) : plain;
      try {
        const needs = await this.upload.send(packer.objects.reader, [...packer.needs.values()], lackingAmong);
        return await remote.publish(entries, [...needs, ...[...held.values()].flat()]);
      } catch (error) {
        // An object may expire between the question and the listing.
        if (!hasCode(error, "REMOTE_INCOMPLETE") || resends === MAX_RESENDS) throw error;
      }
    }
  }

  private async pack(
    batch: Chosen[],
    heldThere?: ReadonlySet<Hash>,
  ): Promise<{ packer: Packer; entries: RemoteEntry[] }> {
    const { engine, settings, activity } = this;
    const packer = new Packer(engine, settings, this.sessions, activity, { heldThere });
    const entries: RemoteEntry[] = [];
    for (const record of batch)
      entries.push({
        id: record.id,
        revision: revisionOf(record, settings),
        document: withChecksum(await packer.pack(record)),
      });
    await noteExposedHashes(engine.store, packer.withheld, activity);
    return { packer, entries };
  }

  /** Those of the contents that the remote has whole, each with the objects that it is stored in. */
  private async heldAmong(
    hashes: Hash[],
    lackingAmong: (hashes: Hash[]) => Promise<Hash[]>,
  ): Promise<Map<Hash, Hash[]>> {
    const reader = new RemoteReader(this.remote, this.activity);
    await reader.fetch(hashes, "contents");
    const found = [...reader.intact].map((hash): [Hash, Hash[]] => [
      hash,
      [hash, ...(reader.pieceList(hash)?.pieces ?? [])],
    ]);
    const lacking = new Set(found.length > 0 ? await lackingAmong(found.flatMap(([, parts]) => parts)) : []);
    return new Map(found.filter(([, parts]) => !parts.some((part) => lacking.has(part))));
  }

  /** What a remote has let expire is not sent again, unless it is still the newest of a thread. */
  private expiryTest(): (record: Chosen) => boolean {
    const expiryMs = expiryOf(this.settings) ?? Infinity;
    const heads = new Set(this.engine.store.history.threads.map(({ head }) => head?.id));
    return ({ id, number, createdAt }) =>
      number <= this.health.pushedUpTo && !heads.has(id) && Date.now() - Date.parse(createdAt) >= expiryMs;
  }
}
