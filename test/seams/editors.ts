// Editor windows without the workbench: warm engines that know of unsaved text.
import type { UnsavedText } from "../../src/model/checkpoint";
import { WarmEngine, type WarmOptions } from "../../src/service/warm/warm-engine";
import type { Session } from "../support/engine";

/** Call before `useEngine`, so that the windows close before their folder goes. */
export function useWindows() {
  const running: { close(): Promise<unknown> }[] = [];
  afterEach(() => Promise.all(running.splice(0).map((each) => each.close())));
  async function openWindow(session: Session, texts: UnsavedText[] = [], options: Partial<WarmOptions> = {}) {
    const engine = new WarmEngine({
      folder: session.folder,
      environment: session.env,
      unsaved: async () => texts,
      onChange() {},
      onNotice: (message) => session.notices.push(message),
      ...options,
    });
    running.push(engine);
    await engine.start();
    await engine.automation.catchUp();
    return engine;
  }
  return { openWindow, running };
}

/** So that only the test takes checkpoints. */
export async function withoutBursts(session: Session) {
  await session.call("setConfig", { key: "auto.burst", value: "off" });
  return session;
}

export async function unsavedIn(session: Session, ref: string) {
  return (await session.call("show", { ref })).unsaved;
}
