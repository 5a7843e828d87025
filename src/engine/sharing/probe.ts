// Calls a remote to see whether it is healthy. It writes nothing there.
import type { Activity } from "../../model/activity";
import { CheckpointError } from "../../model/errors";
import type { RemoteSettings } from "../../model/sharing";
import type { Remote } from "../../remotes/remote";
import { readRemoteHealth } from "../../store/directory/remote-files";
import type { Engine } from "../engine";
import { withRemote, type Calling } from "./connection";
import { listRemote, readDamageReport } from "./remote-format";
import { readBack } from "./read-back";
import {
  damageAfter,
  damageError,
  lossOf,
  noteHealth,
  notingFailure,
  notThere,
  unlistedAmong,
} from "./remote-health";
import { requireSameProject } from "./same-project";
import { chooseForRemote } from "./selection";
import { namingRefusals } from "./source";

const TIMEOUT_MS = 5000;

export async function probe(
  engine: Engine,
  settings: RemoteSettings,
  { passwords }: Calling,
  activity: Activity,
): Promise<{ checkpoints: number }> {
  const { store } = engine;
  const checkpoints = await notingFailure(store, settings, "read", activity, () =>
    namingRefusals(`What "${settings.name}" holds`, () =>
      withRemote(engine, settings, { passwords, timeoutMs: TIMEOUT_MS }, activity, (remote) =>
        store.rereading(() => countIfHealthy(engine, settings, remote, activity)),
      ),
    ),
  );
  const { damage } = readRemoteHealth(store, settings.name);
  if (damage) throw CheckpointError.fromJSON(damageError(settings.name, damage.checkpoints));
  return { checkpoints };
}

async function countIfHealthy(
  engine: Engine,
  settings: RemoteSettings,
  remote: Remote,
  activity: Activity,
): Promise<number> {
  const health = readRemoteHealth(engine.store, settings.name);
  const [presence, listed] = [await remote.presence(), await listRemote(remote)];
  const chosen = await chooseForRemote(engine, settings.threads, activity);
  await requireSameProject(engine, settings, { remote, listed }, chosen, activity);
  const loss = lossOf(settings, health, presence, listed);
  if (loss) throw loss;
  // A directory that was never used is made by the first push, unless a pull has expected it to be there.
  if (presence === "absent" && health.readFailure?.code === "REMOTE_LOST") throw notThere(settings, presence);

  const ids = chosen.map(({ id }) => id).filter((id) => listed.has(id));
  const read = health.isLarge
    ? undefined
    : await readBack(remote, listed, { ids, onlyIfSmall: true }, activity);
  const examined = new Set(read ? ids : []);
  // Another machine's report stands for what was not read here.
  const unread = new Set(ids.filter((id) => !examined.has(id)));
  for (const { id } of health.damage?.checkpoints ?? []) unread.delete(id);
  const reported = (await readDamageReport(remote, listed)).filter((id) => unread.has(id));
  const found = [
    ...(read?.damaged ?? []),
    ...reported.map((id) => ({ id, label: null, lost: "some of its data" })),
  ];
  await noteHealth(engine.store, settings, activity, (old) => ({
    readFailure: null,
    damage: damageAfter(old, listed, examined, found),
  }));
  const unlisted = unlistedAmong(settings, health, chosen, listed).map(({ id }) => ({
    id,
    lost: "its record",
  }));
  if (unlisted.length > 0) throw CheckpointError.fromJSON(damageError(settings.name, unlisted));
  return listed.size;
}
