// The changed files as the rows of a tree.

import type { ChangedFile } from "../api/types";

export interface TreeRow {
  /** The path. A folder's path ends with `/`. */
  id: string;
  name: string;
  depth: number;
  parent: string;
  file?: ChangedFile;
}

interface Folder {
  folders: Map<string, Folder>;
  files: ChangedFile[];
}

/**
 * The visible rows of the tree. A folder that holds only another folder shares a row with it. A
 * file is listed only if its path has every word of `filter`.
 */
export function treeRows(files: ChangedFile[], filter: string, closed: ReadonlySet<string>) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const root: Folder = { folders: new Map(), files: [] };
  for (const file of files) {
    if (!words.every((word) => file.path.toLowerCase().includes(word))) continue;
    let folder = root;
    for (const name of file.path.split("/").slice(0, -1)) {
      const inner = folder.folders.get(name) ?? { folders: new Map(), files: [] };
      folder.folders.set(name, inner);
      folder = inner;
    }
    folder.files.push(file);
  }

  const rows: TreeRow[] = [];
  const walk = (folder: Folder, parent: string, depth: number) => {
    for (let [name, inner] of folder.folders) {
      while (inner.files.length === 0 && inner.folders.size === 1) {
        for (const only of inner.folders) [name, inner] = [`${name}/${only[0]}`, only[1]];
      }
      const id = `${parent}${name}/`;
      rows.push({ id, name, depth, parent });
      if (words.length || !closed.has(id)) walk(inner, id, depth + 1);
    }
    for (const file of folder.files) {
      rows.push({ id: file.path, name: file.path.slice(parent.length), depth, parent, file });
    }
  };
  walk(root, "", 0);
  return rows;
}
