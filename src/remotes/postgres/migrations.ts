// The schema's history. Add to the end, and never change a step that has shipped.
import type { Query } from "./database";

export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE checkpoint.objects (
     project text COLLATE "C" NOT NULL,
     hash bytea NOT NULL,
     bytes bytea NOT NULL,
     PRIMARY KEY (project, hash)
   );
   CREATE TABLE checkpoint.checkpoints (
     project text COLLATE "C" NOT NULL,
     id text COLLATE "C" NOT NULL,
     revision text NOT NULL,
     document text NOT NULL,
     metadata jsonb NOT NULL,
     pushed_at timestamptz NOT NULL DEFAULT now(),
     pushed_by text NOT NULL DEFAULT session_user,
     updated_at timestamptz NOT NULL DEFAULT now(),
     updated_by text NOT NULL DEFAULT session_user,
     PRIMARY KEY (project, id)
   );
   CREATE INDEX checkpoints_metadata ON checkpoint.checkpoints USING gin (metadata jsonb_path_ops);`,
];

/** "chkp" in ASCII. */
const MIGRATION_LOCK = 0x63686b70;

/** 0 for a database that nobody has pushed to. It needs no right but to read. */
export async function schemaVersion(query: Query): Promise<number> {
  const tables = await query(
    "SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'checkpoint' AND tablename = 'migrations'",
  );
  if (tables.length === 0) return 0;
  const [row] = await query<{ version: number | null }>(
    "SELECT max(version) AS version FROM checkpoint.migrations",
  );
  return row?.version ?? 0;
}

/** Call it in a transaction. It gives the version that the schema then has, which may be newer than `steps`. */
export async function migrate(query: Query, steps: readonly string[] = MIGRATIONS): Promise<number> {
  await query("SELECT pg_advisory_xact_lock($1)", [MIGRATION_LOCK]);
  const found = await schemaVersion(query);
  if (found === 0) {
    // IF NOT EXISTS would need the right to create one, even where an administrator has made it.
    const schemas = await query("SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'checkpoint'");
    if (schemas.length === 0) await query("CREATE SCHEMA checkpoint");
    await query(
      `CREATE TABLE checkpoint.migrations (
         version integer PRIMARY KEY,
         applied_at timestamptz NOT NULL DEFAULT now()
       )`,
    );
  }
  for (const [index, step] of steps.entries()) {
    if (index < found) continue;
    await query(step);
    await query("INSERT INTO checkpoint.migrations (version) VALUES ($1)", [index + 1]);
  }
  return Math.max(found, steps.length);
}
