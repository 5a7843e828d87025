// The remotes of a folder, and how calls to each have gone. They are in the store, out of the workspace's reach.
import * as z from "zod";
import { decodeText } from "../../model/decode-text";
import { CheckpointError } from "../../model/errors";
import { readFileIfPresent } from "../../model/file-system";
import type { RemoteFailure, RemoteSettings } from "../../model/sharing";
import { remoteName } from "../../model/operations/sharing";
import type { Store } from "../store";
import { countShape, errorFields, parseStored, shapeOf } from "../encoding/stored-json";
import { readDisposable, replaceJsonFile, writeDisposable } from "../disk/whole-files";

const remotesShape = z.array(
  shapeOf<RemoteSettings>({
    name: remoteName,
    url: z.string(),
    mirror: z.boolean(),
    threads: z.array(z.string()),
    prompts: z.boolean(),
    ignored: z.boolean(),
    onlyIncluded: z.literal(true).optional(),
    approved: z.boolean(),
    sameProject: z.boolean().optional(),
  }),
);

export function readRemotes(store: Store): RemoteSettings[] {
  const path = store.pathOf("remotes");
  const bytes = store.exists ? readFileIfPresent(store.fs, path) : undefined;
  const remotes = bytes ? parseStored(Buffer.from(decodeText(bytes).text), remotesShape) : [];
  if (remotes) return remotes;
  throw new CheckpointError(
    "STORE_DAMAGED",
    `The list of remotes in ${path} cannot be read.`,
    "Delete that file, and add the remotes again.",
  );
}

export function readMirrors(store: Store): RemoteSettings[] {
  return readRemotes(store).filter(({ mirror, approved }) => mirror && approved);
}

/** The caller holds the lock. */
export function writeRemotes(store: Store, remotes: RemoteSettings[]): void {
  replaceJsonFile(store.fs, store.pathOf("remotes"), remotes);
}

const failureShape: z.ZodType<RemoteFailure | null> = z
  .object({ ...errorFields, since: z.string() })
  .nullable();

const healthShape = z.object({
  name: z.string(),
  lastPushedAt: z.string().nullable(),
  /** Why the last push failed. */
  failure: failureShape,
  /** Why the last pull or probe failed. The first release wrote neither this nor `damage`. */
  readFailure: failureShape.optional(),
  damage: z
    .object({ checkpoints: z.array(z.object({ id: z.string(), lost: z.string() })), since: z.string() })
    .nullish(),
  /** The catalog's number of the newest checkpoint that has been pushed. */
  pushedUpTo: countShape,
  /** A few of the ids that it listed when it was last used, and when they expire there. */
  seen: z.object({ ids: z.array(z.string()), until: z.number().optional() }).optional(),
  /** When all of it was last read back, or else first pushed to. */
  checkedAt: z.number().optional(),
  /** It is too large to be read back by every push. */
  isLarge: z.boolean().optional(),
});
export type RemoteHealth = z.infer<typeof healthShape>;

export function readAllHealth(store: Store): RemoteHealth[] {
  const bytes = store.exists ? readDisposable(store.fs, store.pathOf("remoteHealth")) : undefined;
  return (bytes && parseStored(bytes, z.array(healthShape))) ?? [];
}

export function readRemoteHealth(store: Store, name: string): RemoteHealth {
  const noted = readAllHealth(store).find((health) => health.name === name);
  return noted ?? { name, lastPushedAt: null, failure: null, pushedUpTo: 0 };
}

/** With null, forgets it. The caller holds the lock. */
export function writeRemoteHealth(store: Store, name: string, facts: Partial<RemoteHealth> | null): void {
  const all = readAllHealth(store).filter((health) => health.name !== name);
  if (facts) all.push({ ...readRemoteHealth(store, name), ...facts });
  writeDisposable(store.fs, store.pathOf("remoteHealth"), Buffer.from(JSON.stringify(all)));
}
