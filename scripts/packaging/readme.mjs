// With no repository URL, the editor's extension page can neither load an image nor follow a relative link.
const sourceOnly = /<!-- source only -->[^]*?<!-- end -->\s*/g;
const relativeLink = /\[([^\]]+)\]\((?!https:)[^)]+\)/g;

/** The README as the .vsix has it: without the parts marked "source only", and with other links as text. */
export function packagedReadme(readme) {
  return readme.replace(sourceOnly, "").replace(relativeLink, "$1");
}
