import { posix } from "node:path";
import type { Node } from "jsonc-parser";
import { LRUCache } from "lru-cache";
import { CheckpointError, withoutRemedies } from "../../model/errors";
import type { FileSystem } from "../../model/file-system";
import { isSafePath } from "../../model/paths";
import { WORKFLOW_FILE, type WorkflowDefinition } from "../../model/workflow";
import { Document } from "./document";
import { locateProjectFile, readProjectFile } from "./project-file";
import { readChannels, readRenames } from "./read-channels";
import { readPhases, readStages } from "./read-phases";

const KEYS = ["$schema", "version", "phases", "gates", "channels", "renames", "tasks", "stages"] as const;
const START = { line: 1, column: 1 };

interface Parsed {
  definition: WorkflowDefinition;
  tasksPlace: { line: number; column: number };
}

/** Checking a slow schema takes a second, so it is not repeated at every read. */
const parsed = new LRUCache<string, Parsed>({ max: 8, ttl: 60_000, memoMethod: (text) => parse(text) });

/** Whatever is wrong with the file is among the result's `problems`, and the rest of it applies. */
export function readDefinition(fs: FileSystem, folder: string): WorkflowDefinition {
  const problems: WorkflowDefinition["problems"] = [];
  const attempt = <T>(place: typeof START, read: () => T): T | null => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof CheckpointError)) throw error;
      problems.push({ ...place, message: withoutRemedies(error) });
      return null;
    }
  };
  const file = attempt(START, () => readProjectFile(fs, folder, WORKFLOW_FILE));
  if (file?.encoding === "not-utf-8")
    problems.push({ ...START, message: "The file is not valid UTF-8 text. Save it as UTF-8." });
  const { definition, tasksPlace } = structuredClone(parsed.memo(file?.text ?? ""));
  const { tasks } = definition;
  if (tasks && attempt(tasksPlace, () => locateProjectFile(fs, folder, tasks)) === null)
    definition.tasks = null;
  return { ...definition, problems: [...problems, ...definition.problems].sort((a, b) => a.line - b.line) };
}

function parse(text: string): Parsed {
  const document = new Document(text);
  const fields = document.fields(document.root, "The file", KEYS);
  document.string(fields.$schema, '"$schema"');
  const version = document.wholeNumber(fields.version, '"version"', 1) ?? 1;
  const phases = readPhases(document, fields.phases, fields.gates);
  const definition = {
    version,
    phases,
    channels: readChannels(document, fields.channels),
    renames: readRenames(document, fields.renames, version),
    tasks: readTasksPath(document, fields.tasks),
    stages: readStages(document, fields.stages, phases),
    problems: document.problems(),
  };
  return { definition, tasksPlace: document.placeOf(fields.tasks?.offset ?? 0) };
}

function readTasksPath(document: Document, node: Node | undefined): string | null {
  const typed = document.name(node, '"tasks"');
  if (!node || !typed) return null;
  const path = posix.normalize(typed.replaceAll("\\", "/"));
  if (isSafePath(path) && !/^([a-z]:|~\/)/i.test(path)) return path;
  return (
    document.report(
      node,
      '"tasks" must be a file inside the folder. Give a relative path such as "docs/TODO.md".',
    ) ?? null
  );
}
