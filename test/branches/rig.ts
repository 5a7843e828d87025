// A repository with an agent in it, for the tests of what follows git.
import type { Session } from "../support/engine";
import { Agent, numbered, shell } from "../turns/rig";

export async function repository(session: Session) {
  session.write({ a: numbered(20) });
  shell(session, "git init -qb main; git add -A; git commit -qm first");
  await session.save("start");
  const agent = new Agent(session);
  return {
    session,
    agent,
    /** The user's commands in a terminal, with a checkpoint after each. */
    async git(...commands: string[]) {
      for (const command of commands) {
        shell(session, command);
        await session.call("save", { type: "auto" });
      }
    },
    /** A turn that adds a line after the one with that number. */
    add: (prompt: string, line: number, text: string) =>
      agent.turn(prompt, () => agent.edit("a", `line ${line}\n`, `line ${line}\n${text}\n`)),
  };
}

/** The same home, and another folder. */
export function sessionIn(session: Session, folder: string): Session {
  return Object.create(session, {
    folder: { value: folder },
    client: { value: session.connect({ folder }) },
  });
}

/** Each line that an agent wrote, with its prompt. */
export async function prompts(session: Session, path = "a") {
  const lines = await session.call("blame", { path });
  return lines.flatMap(({ text, prompt, actor }) =>
    actor.kind === "agent" ? `${text.trim()}: ${prompt}` : [],
  );
}

export const COMMIT = "git add -A; git commit -qm work";
