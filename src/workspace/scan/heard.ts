/** What a watcher heard since the last scan began, when it can prove that it missed nothing. */
export interface Heard {
  paths: Iterable<string>;
  /** Directories that were not watched all that time. */
  directories: Iterable<string>;
}

export interface ChangeFeed {
  /** Called as each scan begins, and forgets what it has heard. It gives `undefined` if not asked, or in any doubt. */
  take(isWanted: boolean): Promise<Heard | undefined> | undefined;
}

/** The entries of one directory that a scan has to look at. */
export interface Leads {
  children: Map<string, Leads>;
  isWhole: boolean;
}

export const NO_LEADS: Leads = { children: new Map(), isWhole: false };

export function leadsOf({ paths, directories }: Heard): Leads {
  const root: Leads = { children: new Map(), isWhole: false };
  const reach = (path: string): Leads => {
    let leads = root;
    for (const name of path === "" ? [] : path.split("/")) {
      const child = leads.children.get(name) ?? { children: new Map(), isWhole: false };
      leads.children.set(name, child);
      leads = child;
    }
    return leads;
  };
  for (const path of paths) reach(path);
  for (const path of directories) reach(path).isWhole = true;
  return root;
}
