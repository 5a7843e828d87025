// What the real agents sent in the live suite's scenario. That suite fails when they send another shape, and writes
// the files again when it is run with CHECKPOINT_RECORD_PAYLOADS=1.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import claude from "../fixtures/payloads/claude.json";
import codex from "../fixtures/payloads/codex.json";
import copilot from "../fixtures/payloads/copilot.json";
import gemini from "../fixtures/payloads/gemini.json";

export interface Recording {
  payloads: Record<string, object>;
  /** Entries of the agent's own log. */
  log: Record<string, object>;
}

const RECORDINGS = { claude, codex, copilot, gemini };

/** The recorded samples of one agent, as if they came from this session in this scratch folder. */
export function replay(agent: keyof typeof RECORDINGS, folder: string, session: string) {
  const places = { project: folder, home: join(folder, "../home"), scratch: dirname(folder), session };
  const text = JSON.stringify(RECORDINGS[agent]).replace(/\{(project|home|scratch|session)\}/g, (_, name) =>
    JSON.stringify(places[name]).slice(1, -1),
  );
  const { payloads, log } = JSON.parse(text);
  const sample = (kind: string, changes: object = {}) => {
    assert.ok(payloads[kind], `${agent} has no recorded "${kind}"`);
    return changed(payloads[kind], changes);
  };
  const logPath: string = (payloads.Stop ?? payloads.AfterAgent).transcript_path;
  return {
    sample,
    logPath,
    /** Adds a recorded entry to the session's log. */
    log(kind: string, changes: object) {
      mkdirSync(dirname(logPath), { recursive: true });
      appendFileSync(logPath, `${JSON.stringify(changed(log[kind], changes))}\n`);
    },
  };
}

/** Only fields that the sample has are set, so that no test leans on one that the agent does not send. */
function changed(sample, changes) {
  const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
  if (!isObject(sample) || !isObject(changes)) return changes;
  return Object.fromEntries(
    Object.entries(sample).map(([key, value]) => [
      key,
      key in changes ? changed(value, changes[key]) : value,
    ]),
  );
}
