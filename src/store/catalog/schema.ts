import { STAY_SCHEMA } from "./branch-stays";
import { GRAPH_SCHEMA } from "./graph-tables";
import { ROW_SCHEMA } from "./row-filing";

/** Raise this when the tables change: an older catalog is then rebuilt from the journal. See also `openImage`. */
export const CATALOG_VERSION = 12;

export const SCHEMA = `
CREATE TABLE projection (version INTEGER NOT NULL, position TEXT NOT NULL, replaced_at INTEGER NOT NULL);

CREATE TABLE checkpoints (
  number INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  type TEXT NOT NULL,
  label TEXT,
  created_at TEXT NOT NULL,
  thread TEXT NOT NULL,
  parent TEXT,
  pinned INTEGER NOT NULL,
  deleted INTEGER NOT NULL DEFAULT 0,
  group_id TEXT,
  git_branch TEXT,
  turn TEXT,
  phase TEXT,
  step TEXT,
  check_result TEXT,
  checks TEXT,
  agent_context INTEGER REFERENCES agent_contexts (number),
  record TEXT NOT NULL
);
CREATE INDEX checkpoints_by_thread ON checkpoints (thread, number);
CREATE INDEX checkpoints_by_label ON checkpoints (label) WHERE label IS NOT NULL;
CREATE INDEX writes ON checkpoints (number) WHERE type = 'restore';
CREATE INDEX first_checkpoints ON checkpoints (number) WHERE parent IS NULL;
CREATE INDEX checkpoints_by_turn ON checkpoints (turn) WHERE turn IS NOT NULL;
CREATE INDEX checked ON checkpoints (number) WHERE check_result IS NOT NULL;

CREATE TABLE folded (
  id TEXT PRIMARY KEY,
  number INTEGER NOT NULL,
  tombstone INTEGER NOT NULL REFERENCES checkpoints (number)
) WITHOUT ROWID;

CREATE TABLE authors (
  session TEXT NOT NULL,
  turn TEXT NOT NULL,
  checkpoint INTEGER NOT NULL REFERENCES checkpoints (number),
  -- Of the lists that say what the checkpoint changed, and who did.
  digest INTEGER NOT NULL,
  PRIMARY KEY (session, turn, checkpoint)
) WITHOUT ROWID;

CREATE TABLE agent_contexts (
  number INTEGER PRIMARY KEY,
  digest TEXT NOT NULL UNIQUE,
  name TEXT,
  session TEXT,
  model TEXT,
  prompt TEXT,
  tasks TEXT NOT NULL,
  memory TEXT NOT NULL
);

CREATE TABLE changes (
  checkpoint INTEGER NOT NULL REFERENCES checkpoints (number),
  position INTEGER NOT NULL,
  path TEXT NOT NULL,
  kind TEXT NOT NULL,
  renamed_from TEXT,
  hash TEXT,
  old_hash TEXT,
  ignored INTEGER NOT NULL,
  -- Git made it, in the first checkpoint after a switch of branch.
  by_switch INTEGER NOT NULL,
  PRIMARY KEY (checkpoint, position)
) WITHOUT ROWID;
CREATE INDEX changes_by_path ON changes (path, checkpoint);
CREATE INDEX changes_by_old_path ON changes (renamed_from, checkpoint) WHERE renamed_from IS NOT NULL;
${GRAPH_SCHEMA}${ROW_SCHEMA}${STAY_SCHEMA}`;
