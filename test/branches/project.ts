// A repository with two branches, which differ in many files.
import type { Session } from "../support/engine";
import { shell } from "../turns/rig";

export const FEATURE_FILES = 12;

/** It ends on `main`, with one checkpoint, "start". */
export async function twoBranches(session: Session) {
  session.write({ "app.js": "app\n", "notes.md": "notes\n" });
  shell(
    session,
    `git init -q -b main; git add .; git commit -qm first
     git switch -qc feat; mkdir lib; for n in $(seq ${FEATURE_FILES}); do echo $n > lib/$n.js; done
     git add .; git commit -qm feature; git switch -q main`,
  );
  await session.save("start");
  return session;
}
