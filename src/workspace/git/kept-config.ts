// Which of a repository's own settings are recorded, and may be written back. Many others name a program to run.
import type { RepositoryState } from "../../model/git-state";

const KEPT = [
  /^remote\..+\.(url|pushurl|fetch|push|tagopt|prune)$/,
  /^branch\..+\.(remote|pushremote|merge|rebase|description)$/,
  /^user\.(name|email)$/,
  /^core\.(autocrlf|eol|filemode|ignorecase|symlinks)$/,
];
/** As in `ext::sh -c …`, which runs a program on the next fetch. */
const HELPER_URL = /^[\w+.-]+::/;

export function isKeptSetting([key, value]: RepositoryState["config"][number]): boolean {
  return KEPT.some((pattern) => pattern.test(key)) && !HELPER_URL.test(value) && !value.startsWith("-");
}

/** In a web address the user's name is often a token, so it goes too. */
export function withoutCredentials(value: string): string {
  return value.replace(/^(https?:\/\/)[^/]*@/i, "$1").replace(/^(\w+:\/\/[^/:]*):[^/]*@/, "$1@");
}
