// The operations that take history to another machine, or bring it from one. See index.ts.
import * as z from "zod";
import { line } from "./context-schema";
import { ref, returning } from "./declaration";
import type { Arrived, Exported, Outgoing, Pulled, Pushed, RemoteStatus } from "../sharing";

export const remoteName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,31}$/i, "must be up to 32 letters, digits or hyphens, and start with a letter");

/** From `passwordsIn`. */
export const passwords = z.record(z.string(), z.string()).optional();

const file = z.string().min(1);

/** With neither `ref` nor `thread`, everything. */
const selection = {
  ref: ref.optional(),
  thread: line.optional(),
  prompts: z.boolean().default(false),
  ignored: z.boolean().default(false),
};

const remoteChoices = {
  mirror: z.boolean().optional(),
  threads: z.array(line).max(100).optional(),
  prompts: z.boolean().optional(),
  ignored: z.boolean().optional(),
  sameProject: z.boolean().optional(),
};

/** It may be left out when there is one remote, or one called origin. */
const name = z.string().optional();

export const sharingOperations = {
  previewExport: returning<Outgoing>()({
    description: "Say what a bundle of one checkpoint, a thread or everything would hold.",
    input: z.strictObject(selection),
    writes: "nothing",
  }),
  exportBundle: returning<Exported>()({
    description:
      "Write one checkpoint, a thread or everything to the absolute path `file`. It replaces only another bundle.",
    input: z.strictObject({ file, ...selection }),
    writes: "nothing",
  }),
  importBundle: returning<Arrived>()({
    description: "Add the checkpoints of the bundle at the absolute path `file` to the history.",
    input: z.strictObject({ file }),
    writes: "store",
  }),
  remotes: returning<RemoteStatus[]>()({
    description: "List the remotes, with what the last call to each found. It does not call them.",
    input: z.strictObject({}),
    writes: "nothing",
  }),
  addRemote: returning<RemoteStatus>()({
    description:
      "Add a directory, a PostgreSQL database or a Redis server as a remote. It is not called yet.",
    input: z.strictObject({ name: remoteName, url: z.string().max(2000), ...remoteChoices }),
    writes: "store",
    store: "find",
  }),
  changeRemote: returning<RemoteStatus>()({
    description: "Change what is sent to a remote, or with `approved`, agree to what `previewPush` showed.",
    input: z.strictObject({ name: z.string(), ...remoteChoices, approved: z.literal(true).optional() }),
    writes: "store",
  }),
  removeRemote: returning<RemoteStatus>()({
    description: "Stop using a remote. What it holds stays there.",
    input: z.strictObject({ name: z.string() }),
    writes: "store",
  }),
  previewPush: returning<{ remote: RemoteStatus; holds: Outgoing }>()({
    description: "Say what a remote would hold of this history after a push. It does not call the remote.",
    input: z.strictObject({ name }),
    writes: "nothing",
  }),
  push: returning<Pushed>()({
    description:
      "Send a remote what it lacks or has lost. Until it is approved, this fails with CONFIRMATION_REQUIRED.",
    input: z.strictObject({
      name,
      passwords,
      /** What is read back: all of the remote, all if it is small, or only what was reported damaged or is due. */
      check: z.enum(["all", "small", "due"]).default("small"),
    }),
    writes: "nothing",
    callsRemote: true,
  }),
  pull: returning<Pulled>()({
    description: "Add a remote's whole checkpoints to the history, and name the damaged ones.",
    input: z.strictObject({ name, passwords }),
    writes: "store",
    callsRemote: true,
  }),
  probeRemote: returning<{ checkpoints: number }>()({
    description:
      "Call a remote, and count the checkpoints that it lists. It fails if the remote is not healthy.",
    input: z.strictObject({ name, passwords }),
    writes: "nothing",
    callsRemote: true,
  }),
};
