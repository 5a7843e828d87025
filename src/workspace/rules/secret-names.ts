// File names that, by convention, hold passwords, tokens or private keys. docs/reference/files.md lists them for users.
import { baseName } from "../../model/paths";

const DATA = "(json|ya?ml|toml|ini|xml|csv|txt|conf|cfg|properties)";

const SECRET_NAMES = [
  // Environment files.
  /^\.env([._-].*)?$|\.env$|^\.(envrc|flaskenv)$|^\.dev\.vars(\..*)?$/,
  /^env\.(local|dev(elopment)?|prod(uction)?|staging|test)(\.local)?$/,
  // Private keys and key stores.
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)$|^id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]*)?$/,
  /(^|[._-])(deploy|private|secret|ssh|api)[_-]?key(\.txt)?$|(^|[._-])(private|secret)([._-]?keys?)?\.(asc|gpg|pgp)$/,
  // Named for what they hold. Source code, such as `credentials.ts`, is not among them.
  new RegExp(
    `^\\.?secrets?$|(^|[._-])credentials$|(^|[._-])(credentials|secrets?|passwords?)(\\.\\w+)?\\.${DATA}$`,
  ),
  /\.secrets?$|^(client_secret|service[_-]?account).*\.json$|firebase-adminsdk.*\.json$/,
  /^\.?auth\.json$|(^|[._-])token\.(json|txt|pickle)$/,
  // Where tools keep a login.
  /^[._]netrc$|^\.(npmrc|pypirc|pgpass|my\.cnf|htpasswd|git-credentials|s3cfg|dockercfg|vault-token)$/,
  /(^|\.)kubeconfig$|\.(tfstate|tfvars)(\.json)?$/,
];

const SECRET_PLACES =
  /(^|\/)(\.(ssh|aws|gnupg|kube|secrets)\/|\.docker\/config\.json$|\.claude\/settings\.local\.json$)/;

/** What editors and people add to the name of a spare copy. */
const COPY_SUFFIX = /(\.~\d+~|~|\.(bak|backup|old|orig|save|sw[m-p]|tmp|\d)| copy( \d+)?)+$/;
const EXAMPLE = new RegExp(`(^|[._-])(example|sample|template|tmpl|dist)(\\.(env|tfvars|${DATA}))?$`);

/** The names that a file may be a spare copy of. Emacs writes `#name#` and `.#name`, and Vim `.name.swp`. */
function originalNames(file: string): string[] {
  const given = baseName(file).toLowerCase();
  const name = given.replace(/^#(.*)#$|^\.#/, "$1").replace(COPY_SUFFIX, "");
  return /^\..*\.sw[m-p]$/.test(given) ? [name, name.slice(1)] : [name];
}

export function isNamedLikeExample(file: string): boolean {
  return originalNames(file).some((name) => EXAMPLE.test(name));
}

export function isNamedLikeSecret(file: string): boolean {
  const isSecret =
    SECRET_PLACES.test(file.toLowerCase()) ||
    originalNames(file).some((name) => SECRET_NAMES.some((pattern) => pattern.test(name)));
  return isSecret && !isNamedLikeExample(file);
}
