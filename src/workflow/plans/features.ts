import { findNodeAtLocation, type ParseError, parseTree } from "jsonc-parser";
import { comparePaths, isAtOrUnder } from "../../model/paths";
import type { ProjectPlan } from "../../model/workflow";
import { pathWithin, refuseFile } from "../definition/project-file";
import type { PlanFiles } from "./plan-files";
import { type Dialect, KIRO, OPENSPEC, PLAIN } from "./task-list";

export type Environment = Readonly<Record<string, string | undefined>>;

interface Framework {
  source: ProjectPlan["source"];
  /** The directory that shows that a project uses it. */
  marker: string;
  /** The directory that holds a directory for each feature. */
  features: string;
  specs: string[];
  design: string;
  dialect: Dialect;
}

const SPEC_KIT: Framework = {
  source: "spec-kit",
  marker: ".specify",
  features: "specs",
  specs: ["spec.md"],
  design: "plan.md",
  dialect: PLAIN,
};

export const FRAMEWORKS: readonly Framework[] = [
  SPEC_KIT,
  {
    source: "kiro",
    marker: ".kiro",
    features: ".kiro/specs",
    specs: ["requirements.md", "bugfix.md"],
    design: "design.md",
    dialect: KIRO,
  },
  {
    source: "openspec",
    marker: "openspec",
    features: "openspec/changes",
    specs: ["proposal.md"],
    design: "design.md",
    dialect: OPENSPEC,
  },
];

const POINTER_FILE = ".specify/feature.json";
const MAX_POINTER_LENGTH = 4096;

/** Paths are relative to the folder. */
export interface Feature {
  framework: Framework;
  path: string;
  spec: string | undefined;
  design: string | undefined;
  tasks: string | undefined;
  /** Those of the three that exist, and the file that pointed here. */
  files: string[];
  modifiedMs: number;
}

/** A write gives new times to the files that it puts back. This says which feature the work is on all the same. */
export interface FeatureChoice {
  path: string;
  /** The latest time of any feature's file after that write. The next edit changes it, and so ends the choice. */
  newestMs: number;
}

/** The feature that the project points at, else the one whose files were edited last. */
export function activeFeature(
  project: PlanFiles,
  environment: Environment,
  choice?: FeatureChoice,
): Feature | undefined {
  const used = FRAMEWORKS.filter(({ marker }) => project.isDirectory(marker));
  const pointed = used.includes(SPEC_KIT) ? pointedFeature(project, environment) : undefined;
  if (pointed) return pointed;
  const features = used.flatMap((framework) =>
    project
      .names(framework.features)
      .filter((name) => !name.startsWith(".") && name.toLowerCase() !== "archive")
      .flatMap((name) => featureAt(project, framework, `${framework.features}/${name}`) ?? []),
  );
  const [newest] = features.sort((a, b) => b.modifiedMs - a.modifiedMs || comparePaths(b.path, a.path));
  if (!choice || choice.newestMs !== newest?.modifiedMs) return newest;
  return features.find(({ path }) => path === choice.path) ?? newest;
}

/** What keeps the work on the feature at `path`. `undefined` when that is the active one anyway. */
export function choiceOf(
  project: PlanFiles,
  environment: Environment,
  path: string,
): FeatureChoice | undefined {
  const active = activeFeature(project, environment);
  return active && active.path !== path ? { path, newestMs: active.modifiedMs } : undefined;
}

export function isInFeature(path: string): boolean {
  return FRAMEWORKS.some(({ features }) => isAtOrUnder(path, features));
}

/** A pointer often outlives its feature, or was meant for another folder. Then it points at nothing. */
function pointedFeature(project: PlanFiles, environment: Environment): Feature | undefined {
  const follow = (pointer: string | undefined): Feature | undefined => {
    const path =
      pointer && !pointer.includes("\0") && pathWithin(project.folder, pointer.replaceAll("\\", "/"));
    return path ? featureAt(project, SPEC_KIT, path) : undefined;
  };
  const chosen = follow(environment.SPECIFY_FEATURE_DIRECTORY);
  if (chosen) return chosen;
  const feature = follow(readPointer(project));
  return feature && { ...feature, files: [POINTER_FILE, ...feature.files] };
}

function readPointer(project: PlanFiles): string | undefined {
  const text = project.text(POINTER_FILE) ?? "";
  const errors: ParseError[] = [];
  const root = parseTree(text.slice(0, MAX_POINTER_LENGTH), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  });
  const node = root && findNodeAtLocation(root, ["feature_directory"]);
  if (node?.type === "string") return String(node.value);
  if (errors.length === 0) return undefined;
  throw refuseFile(
    POINTER_FILE,
    "is not valid JSON",
    'Write it like {"feature_directory": "specs/001-login"}, or remove it.',
  );
}

function featureAt(project: PlanFiles, framework: Framework, path: string): Feature | undefined {
  const names = project.names(path);
  const find = (wanted: string): string | undefined => {
    const name = names.includes(wanted) ? wanted : names.find((other) => other.toLowerCase() === wanted);
    return name && `${path}/${name}`;
  };
  const spec = framework.specs.map(find).find(Boolean);
  const design = find(framework.design);
  const tasks = find("tasks.md");
  const files = [spec, design, tasks].filter((file) => file !== undefined);
  if (files.length === 0) return undefined;
  const times = files.map((file) => project.modifiedMs(file));
  return { framework, path, spec, design, tasks, files, modifiedMs: Math.max(...times) };
}
