// What the ledger must look like to be read.
import * as z from "zod";
import { countShape as count, gateShape, hashShape, textOrNull } from "../encoding/stored-json";
import { agentLedgerShape } from "./agent-ledger";
import type { Ledger } from "./ledger";
import {
  checkpointShape,
  leaseShape,
  packsShape,
  positionShape,
  seenPlanShape,
  sideFolderShape,
  writeShape,
} from "./records";

export const ledgerShape: z.ZodType<Ledger> = z.object({
  position: positionShape,
  packs: packsShape,
  lostRecords: count,
  checkpointCount: count,
  thread: z.string(),
  threads: z.array(
    z.object({
      name: z.string(),
      head: checkpointShape.nullable(),
      state: hashShape.nullable(),
      gates: z.array(gateShape),
      seen: seenPlanShape.nullable(),
      origin: z.string().optional(),
      side: sideFolderShape.optional(),
    }),
  ),
  lease: leaseShape.nullable(),
  recentTree: hashShape.nullable(),
  heldBack: hashShape.nullable(),
  withheld: hashShape.nullable(),
  purgedAt: count,
  removals: count,
  droppedPacks: count,
  fills: count,
  agents: agentLedgerShape,
  undo: z.array(writeShape),
  redo: z.array(writeShape),
  intent: writeShape.nullable(),
  intentLock: textOrNull,
});
