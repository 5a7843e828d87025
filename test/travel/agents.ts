// A project that agents work in, through the events that their hooks send.
import type { Session } from "../support/engine";

/** Numbered lines, with some replaced. */
export function lines(count: number, edits: Record<number, string> = {}, ending = "\n") {
  return Array.from({ length: count }, (_, index) => (edits[index + 1] ?? `line ${index + 1}`) + ending).join(
    "",
  );
}

export function agentIn(session: Session, name: string) {
  const send = (what) => session.call("agentEvent", { agent: name as never, session: `${name}-1`, what });
  const edit = async (files: Record<string, string | Buffer>) => {
    session.write(files);
    await send({ kind: "edit", paths: Object.keys(files).map((path) => session.path(path)) });
  };
  const prompt = (text: string) => send({ kind: "prompt", prompt: text });
  const end = async () => {
    await send({ kind: "turn-end" });
    return (await session.call("list", { limit: 1 }))[0]!;
  };
  const turn = async (text: string, files: Record<string, string | Buffer>) => {
    await prompt(text);
    await edit(files);
    return end();
  };
  return { prompt, edit, end, turn };
}
