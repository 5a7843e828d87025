// A restore writes each file under such a name first, beside its place. Scans leave them out.

export function temporaryName(token: string, index: number | ""): string {
  return `.checkpoint-tmp-${token}-${index}`;
}

export function isTemporaryName(name: string): boolean {
  return /^\.checkpoint-tmp-[0-9a-f]{16}-\d+$/.test(name);
}

export const LONGEST_TEMPORARY_NAME = temporaryName("0".repeat(16), 99_999_999);
