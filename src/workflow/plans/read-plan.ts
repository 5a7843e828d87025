import { createHash } from "node:crypto";
import { isAtOrUnder } from "../../model/paths";
import type { ProjectPlan, WorkflowDefinition } from "../../model/workflow";
import { currentPosition, progressOf } from "./current-step";
import { activeFeature, type Environment, type FeatureChoice, FRAMEWORKS } from "./features";
import type { PlanFiles } from "./plan-files";
import { PLAIN, readTaskList, readTitle } from "./task-list";

/** What templates put before a title, or in place of one. */
const DOCUMENT_KIND =
  /^(feature specification|specification|spec|(bugfix )?requirements( document)?|bugfix|(change )?proposal|change|implementation plan|tasks|task list|to-?do( list)?) ?(:|[-–—] |$) ?/i;
const PLACEHOLDER = /^(\[[^\]]*\]|<[^>]*>|\{.*\}|\$\w+)$/;

/** Null when the project has no plan. A file that is there and cannot be read is an error. */
export function readPlan(
  project: PlanFiles,
  definition: WorkflowDefinition,
  environment: Environment,
  choice?: FeatureChoice,
): ProjectPlan | null {
  if (definition.tasks !== null) return readNamedList(project, definition, definition.tasks);
  const feature = activeFeature(project, environment, choice);
  if (!feature) return null;
  const { framework, path, files, spec, design, tasks: tasksFile } = feature;
  const textOf = (file: string | undefined): string => (file && project.text(file)) ?? "";
  const { tasks, hasStarted } = readTaskList(textOf(tasksFile), framework.dialect, tasksFile ?? path);
  const specText = textOf(spec);
  const stage = hasStarted ? "implement" : design || tasksFile ? "design" : "specify";
  return {
    source: framework.source,
    path,
    files,
    documents: {
      spec: [spec].filter((file) => file !== undefined),
      design: [design, tasksFile].filter((file) => file !== undefined),
      // Enough to see a change, and no file's own hash, which `forget` would have to find.
      digest: createHash("sha256")
        .update(JSON.stringify([specText, textOf(design)]))
        .digest("hex")
        .slice(0, 8),
    },
    phase: definition.stages[stage],
    goal: goalOf(specText),
    ...progressOf(tasks),
  };
}

function readNamedList(project: PlanFiles, definition: WorkflowDefinition, path: string): ProjectPlan | null {
  const text = project.text(path);
  if (text === undefined) return null;
  const dialect = FRAMEWORKS.find(({ features }) => isAtOrUnder(path, features))?.dialect ?? PLAIN;
  const { tasks, hasStarted } = readTaskList(text, dialect, path);
  const named = tasks[currentPosition(tasks)]?.headings
    .map((heading) => phaseNamedBy(heading, definition))
    .find(Boolean);
  const phase = named ?? definition.stages[hasStarted ? "implement" : "specify"];
  return { source: "markdown", path, files: [path], phase, goal: goalOf(text), ...progressOf(tasks) };
}

/** "Phase 2: Testing" and "Testing (API)" name the phase Testing. "Testing tools to buy" does not. */
function phaseNamedBy(heading: string, { phases }: WorkflowDefinition): string | undefined {
  const wordsOf = (text: string): string =>
    text
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join(" ") ?? text;
  const readings = [heading, ...heading.split(/[:(–—]| - /)]
    .map(wordsOf)
    .flatMap((words) => [
      words,
      words.replace(/^((phase|stage|step) ([ivx]+ )?)?(\d+ )*| (phase|stage)$/g, ""),
    ]);
  return readings.map((words) => phases.find(({ name }) => wordsOf(name) === words)?.name).find(Boolean);
}

function goalOf(markdown: string): string | null {
  const title = readTitle(markdown)?.replace(DOCUMENT_KIND, "");
  return title && !PLACEHOLDER.test(title) ? title : null;
}
