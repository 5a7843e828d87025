// A folder with an agent at work in it, and what waits for review there.
import type { Session } from "../support/engine";
import type { Declared } from "../support/scratch";
import { Agent, shell } from "../turns/rig";

export const COMMIT = "git add -A && git commit -qm work";

export async function start(session: Session, files: Record<string, Declared>, { git = false } = {}) {
  session.write(files);
  if (git) shell(session, `git init -q -b main && ${COMMIT}`);
  await session.call("save", {});
  return new Agent(session);
}

/** For each file, each hunk's removed and added lines. */
export async function waiting(session: Session) {
  const { files } = await session.call("review", {});
  return Object.fromEntries(
    files.map(({ path, hunks }) => [
      path,
      hunks.map(({ patch }) =>
        patch
          .split("\n")
          .filter((line) => /^[^ @\\]/.test(line))
          .join(", "),
      ),
    ]),
  );
}

export async function hunkWith(session: Session, text: string) {
  const { files } = await session.call("review", {});
  const [hunk, other] = files.flatMap(({ hunks }) => hunks).filter(({ patch }) => patch.includes(text));
  if (!hunk || other) throw new Error(`not exactly one hunk has ${text}`);
  return hunk.id;
}
