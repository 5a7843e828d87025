// Which parts of a line of a forgotten file may be a secret on their own. In doubt, a part is one.

/** Only a name in capitals may have digits: any other may be a key itself. */
const SETTING = /^((?:export )?[A-Z][A-Z\d]*(?:_[A-Z\d]+)+(?==)|[\sA-Za-z_.\-"']+)[=:](.*[^\s=].*)/s;
/** "SHIPPING" and "MAPPING" are no PINs. */
const SECRET_NAME = /pass|pwd|secret|token|key|pin(?!g)/i;
/** Too weak a sign to look for a plain word, but enough to look for a number or a word in camel case. */
const HINT_OF_SECRET =
  /pw|auth|cred|salt|otp|code|seed|phrase|private|login|admin|root|sign|cookie|licen|account|card/i;
/** `MAX_TOKENS` and `TOKEN_TTL` hold no token. */
const NAME_OF_AMOUNT = /(^|[\s_])(MAX|MIN|LIMIT|TTL|TIMEOUT|EXPIR[A-Z]+|SIZE|LENGTH|MS|SECONDS)(_|$)/;
/** `MS_PASSWORD` does hold a password. */
const ENDS_IN_SECRET = /(PASS[A-Z]*|PWD|SECRET|TOKEN|KEY|PIN)\s*$/;
/** Not `alice:`, which a password may follow. */
const VARIABLE_OR_COMMENT = /^\s*((export )?[A-Z][A-Z\d_]*\s*=\s*["']?[a-zA-Z\d]+["']?\s*(\s#|$)|#\s|\/\/\s)/;

/** An agent's own instructions have "DEBUG=true" as an example. */
const SWITCH = /^(true|false|on|off|yes|no|null|0|1)$/i;
/** What examples and local set-ups have in the place of a secret. */
const PLACEHOLDER =
  /^(password|secret|change[-_]?me|example|placeholder|default|postgres|localhost|undefined|x+|your([-_](api|secret|access))*[-_](key|token|secret|password)([-_]here)?)$/i;
/** Such an address is the same on every machine or private network. */
const LOCAL_ADDRESS = /(?<![\w.])(0\.0\.0\.0|((127|10)\.\d{1,3}|192\.168)\.\d{1,3}\.\d{1,3})(?![\w.])/g;
const PASSWORD_IN_ADDRESS = /:\/\/([^\s:@/]*):([^\s@/]+)@/g;

const PLAIN_WORD = /^([A-Z]?[a-z]{0,15}|[A-Z]{0,15})$/;
/** Random letters change case more often than this. */
const CAMEL_CASE = /^[A-Z]?[a-z]{2,12}([A-Z][a-z]{2,12}){1,2}$/;
export const SHORT_NUMBER = /^\d{1,11}$/;

/** Gives what of a text is compared. */
type LettersOf = (text: string) => string;

export function isPlainWord(letters: string): boolean {
  return PLAIN_WORD.test(letters);
}

/** A line that is no setting has no name, and is all value. */
export function settingIn(line: string): { name: string; value: string } {
  const [, name = "", value = line] = SETTING.exec(line) ?? [];
  return { name, value };
}

/** Whether any project may have this setting, so that not even the whole line is a quote. */
export function isCommonSetting(line: string, lettersOf: LettersOf): boolean {
  const { name, value } = settingIn(line);
  const bare = value.trim().replace(/^(["'])(.*)\1$/, "$2");
  return (
    name !== "" &&
    (SWITCH.test(lettersOf(value)) || PLACEHOLDER.test(bare) || bare.replace(LOCAL_ADDRESS, "") === "")
  );
}

/** As they are written. */
export function secretsIn(line: string, lettersOf: LettersOf): string[] {
  const { name, value } = settingIn(line);
  const passwords = [...value.matchAll(PASSWORD_IN_ADDRESS)].flatMap(([, user, password = ""]) =>
    password === user ? [] : password,
  );
  const rest = value.replace(LOCAL_ADDRESS, " ");
  const words = rest.split(/[ \t"',;:@=&?]+/);
  const isAmount =
    NAME_OF_AMOUNT.test(name) && !ENDS_IN_SECRET.test(name) && SHORT_NUMBER.test(lettersOf(value));
  const isOrdinary = VARIABLE_OR_COMMENT.test(line) && !SECRET_NAME.test(line) && !HINT_OF_SECRET.test(line);
  const isEveryday = (word: string): boolean =>
    isPlainWord(lettersOf(word)) || (isOrdinary && (CAMEL_CASE.test(word) || SHORT_NUMBER.test(word)));
  const parts = SECRET_NAME.test(name) ? [rest, ...words] : words.filter((word) => !isEveryday(word));
  return isAmount ? [] : [...passwords, ...parts].filter((part) => !PLACEHOLDER.test(lettersOf(part)));
}
