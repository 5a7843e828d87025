// The checkpoints of all threads, cut into pages that stay as they are while the history grows.
import { MAX_RECORD_EVENTS } from "../journal/transaction";
import type { Database } from "./database";

const RECORDS_IN_PAGE = 64;

export interface HistoryPage {
  /** The numbers of its oldest and its newest checkpoint. */
  first: number;
  last: number;
  count: number;
  /** That of the next newer checkpoint. The newest page has none. */
  next: number | undefined;
  /** It changes when any of those, or one between them, is deleted. */
  key: string;
}

/** Newest first, without deleted checkpoints. */
export function pagesIn(database: Database): HistoryPage[] {
  const rows = database.all(
    `SELECT min(number) AS first, max(number) AS last, count(*) AS count, min(id) AS id FROM checkpoints
     WHERE NOT deleted GROUP BY number / ${RECORDS_IN_PAGE * MAX_RECORD_EVENTS} ORDER BY first DESC`,
    [],
  );
  return rows.map(({ first, last, count, id }, at) => {
    const next = rows[at - 1]?.first;
    const key = [first, last, count, id, next].join();
    return {
      first: Number(first),
      last: Number(last),
      count: Number(count),
      next: next === undefined ? next : Number(next),
      key,
    };
  });
}
