import type { Checkpoint } from "../../src/model/checkpoint";
import type { InputOf } from "../../src/model/operations";
import type { Session } from "../support/engine";

export function restore(session: Session, { id }: Checkpoint, more: Partial<InputOf<"restore">> = {}) {
  return session.call("restore", { ref: id, ...more });
}

/** A file's text as a checkpoint holds it. */
export async function stored(session: Session, ref: string | null, path: string) {
  const { bytes } = await session.call("read", { side: { kind: "checkpoint", ref: ref ?? "" }, path });
  return Buffer.from(bytes).toString("latin1");
}

export function warningCodes({ warnings }: { warnings: { code: string }[] }) {
  return warnings.map(({ code }) => code);
}
