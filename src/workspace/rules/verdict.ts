/** What the patterns say of one entry, as the bits below. It is cached, so a change here needs a new cache version. */
export type Verdict = number;

export const UNJUDGED = 0;
export const JUDGED_AS_FILE = 1;
export const JUDGED_AS_DIRECTORY = 2;
export const GIT_EXCLUDES = 4;
export const OWN_EXCLUDES = 8;
export const OWN_INCLUDES = 16;
// The three parts of a `Reach`.
export const IS_TARGET = 32;
export const IS_LEAD = 64;
export const IS_PASSAGE = 128;
