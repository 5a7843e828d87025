// The ways to choose checkpoints, and the SQL for each.
import type { CheckpointType } from "../../model/checkpoint";
import type { Check } from "../../model/workflow";
import type { Parameter } from "./database";
import { IN_LINEAGE, type Lineage } from "./entries";

export interface Filter {
  thread?: string;
  /** Not in a thread whose name starts so. */
  outside?: string;
  lineage?: Lineage;
  turn?: string;
  afterNumber?: number;
  types?: readonly CheckpointType[];
  label?: string;
  idPrefix?: string;
  /** In any letter case. */
  phase?: string;
  session?: string;
  branch?: string;
  group?: string;
  /** In a label, an id, a phase, an agent's name, a prompt or a changed path, in any letter case. */
  search?: string;
  /** Changed at or under this path. */
  path?: string;
  checkResult?: Check["result"];
  hasCheck?: true;
  pinned?: true;
  addsAll?: true;
  /** The ids that count as having changed `path`, though the catalog does not list it. */
  alsoChangedIn?: string[];
  beforeNumber?: number;
  limit?: number;
}

const CHANGED = "EXISTS (SELECT 1 FROM changes WHERE checkpoint = c.number AND";

/** Each `?` is given the filter's value. */
const CONDITIONS = {
  thread: "c.thread = ?",
  outside: "instr(c.thread, ?) != 1",
  lineage: IN_LINEAGE,
  turn: "c.turn = ?",
  afterNumber: "c.number > ?",
  label: "c.label = ?",
  idPrefix: "c.id >= ? AND c.id < ? || 'g'",
  phase: "fold(c.phase) = fold(?)",
  session: "a.session = ?",
  branch: "c.git_branch = ?",
  group: "c.group_id = ?",
  checkResult: "c.check_result = ?",
  pinned: "c.pinned",
  addsAll: "c.parent IS NULL AND c.record ->> '$.stats.addsAll'",
  hasCheck: "c.check_result IS NOT NULL",
  beforeNumber: "c.number < ?",
  types: "c.type IN (SELECT value FROM json_each(?))",
  path: `${CHANGED} (instr(path || '/', ? || '/') = 1 OR instr(renamed_from || '/', ? || '/') = 1))`,
  search: `(instr(fold(concat_ws(char(10), c.label, c.phase, a.name, a.prompt)), fold(?))
    OR (length(?) >= 4 AND (instr(c.id, fold(?)) = 1 OR instr(c.id, 'chk_' || fold(?)) = 1))
    OR ${CHANGED} instr(fold(path), fold(?))))`,
} satisfies Record<keyof Omit<Filter, "limit" | "alsoChangedIn">, string>;

/** It never matches a deleted checkpoint. */
export function conditionOf(filter: Filter): { where: string; values: Parameter[] } {
  const conditions = ["NOT c.deleted"];
  const values: Parameter[] = [];
  for (const key of Object.keys(CONDITIONS) as (keyof typeof CONDITIONS)[]) {
    const value = filter[key];
    if (value === undefined || value === "") continue;
    const also = key === "path" ? (filter.alsoChangedIn ?? []) : [];
    conditions.push(`(${[...also.map(() => "c.id = ?"), CONDITIONS[key]].join(" OR ")})`);
    values.push(...also);
    const bound = Array.isArray(value) || value === true ? JSON.stringify(value) : (value as Parameter);
    values.push(...Array.from(CONDITIONS[key].matchAll(/\?/g), () => bound));
  }
  return { where: conditions.join(" AND "), values };
}
