// $1 is always the project. Hashes travel joined in one bytea, which the driver sends as it is.
import { BATCH_BYTES } from "../backend";
import { MAX_DOCUMENT_BYTES, MAX_OBJECT_BYTES } from "../remote";

const EACH_HASH = "generate_series(0, length($2::bytea) / 32 - 1) AS n";
const NTH_HASH = "substring($2::bytea FROM n * 32 + 1 FOR 32)";

/** A scalar subquery and not a join, since a first push leaves the planner's statistics far behind. */
export const MISSING = `
  SELECT n FROM ${EACH_HASH}
  WHERE (SELECT 1 FROM checkpoint.objects WHERE project = $1 AND hash = ${NTH_HASH}) IS NULL`;

/** Every pusher locks rows in the same order, so none can deadlock. */
export const PUT_OBJECTS = `
  INSERT INTO checkpoint.objects AS held (project, hash, bytes)
  SELECT $1, ${NTH_HASH}, substring($3::bytea FROM start + 1 FOR size)
  FROM (
    SELECT place::integer - 1 AS n, start, size
    FROM unnest($4::integer[], $5::integer[]) WITH ORDINALITY AS given (start, size, place)
  ) AS numbered
  ORDER BY n
  ON CONFLICT (project, hash) DO UPDATE SET bytes = excluded.bytes WHERE held.bytes <> excluded.bytes`;

export const PUT_ENTRIES = `
  INSERT INTO checkpoint.checkpoints AS held (project, id, revision, document, metadata)
  SELECT $1, id, revision, document, metadata::jsonb
  FROM unnest($2::text[], $3::text[], $4::text[], $5::text[])
    WITH ORDINALITY AS given (id, revision, document, metadata, place)
  ORDER BY place
  ON CONFLICT (project, id) DO UPDATE
  SET revision = excluded.revision, document = excluded.document, metadata = excluded.metadata,
    updated_at = now(), updated_by = session_user
  WHERE (held.revision, held.document) <> (excluded.revision, excluded.document)`;

/** One character more than is valid, so that a longer value is known for damage and not read. */
const REVISION = "left(revision, 17) AS revision";

export const LIST = `
  SELECT left(held.id, 37) AS id, ${REVISION} FROM checkpoint.checkpoints AS held
  WHERE project = $1 AND held.id > $2 ORDER BY held.id LIMIT $3`;

/** A row of the two below. They stop at the row that fills a batch. */
export interface Fetched {
  n: number;
  /** `null` when it is too large. */
  value: string | null;
  fills: boolean;
}

export const GET_OBJECTS = `
  SELECT n, CASE WHEN size <= ${MAX_OBJECT_BYTES} THEN encode(bytes, 'hex') END AS value, total >= ${BATCH_BYTES} AS fills
  FROM (
    SELECT n, bytes, size, sum(size) OVER (ORDER BY n) AS total
    FROM ${EACH_HASH}, LATERAL (
      SELECT bytes, octet_length(bytes) AS size FROM checkpoint.objects
      WHERE project = $1 AND hash = ${NTH_HASH} LIMIT 1
    ) AS held
  ) AS found
  WHERE total - size < ${BATCH_BYTES} ORDER BY n`;

export const GET_ENTRIES = `
  SELECT n, revision, CASE WHEN size <= ${MAX_DOCUMENT_BYTES} THEN document END AS value, total >= ${BATCH_BYTES} AS fills
  FROM (
    SELECT place::integer - 1 AS n, revision, document, size, sum(size) OVER (ORDER BY place) AS total
    FROM unnest($2::text[]) WITH ORDINALITY AS wanted (id, place), LATERAL (
      SELECT ${REVISION}, document, octet_length(document) AS size FROM checkpoint.checkpoints
      WHERE project = $1 AND id = wanted.id LIMIT 1
    ) AS held
  ) AS found
  WHERE total - size < ${BATCH_BYTES} ORDER BY n`;
