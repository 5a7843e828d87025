import { systemCode } from "./errors";

/** False when this disk or this user cannot do such a thing at all, as with modes on FAT or links on Windows. */
export function ifSupported(act: () => void): boolean {
  try {
    act();
    return true;
  } catch (error) {
    if (["EPERM", "EINVAL", "ENOTSUP", "ENOSYS"].includes(systemCode(error) ?? "")) return false;
    throw error;
  }
}
