/** It has no stack, because collecting one would be much of a sweep's time. */
export function systemError(code: string, subject: string) {
  return Object.assign(Object.create(Error.prototype) as Error, { code, message: `${code}: ${subject}` });
}
