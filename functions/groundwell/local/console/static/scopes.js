// Projects and contracts.

import { rpc } from "./api.js";

export const KINDS = {
  project: {
    collection: "code",
    noun: "file",
    views: ["search", "chat", "blueprint", "status"],
    command: "groundwell index FOLDER",
  },
  contract: {
    collection: "knowledge",
    noun: "document",
    views: ["search", "chat", "recipes", "status"],
    command: "groundwell ingest PATH --contract NAME",
  },
};

/** `key` is the field that names the scope in a request. */
const scopeOf = (kind, { id, name }) => ({
  ...KINDS[kind],
  kind,
  id,
  name,
  key: { [`${kind}Id`]: id },
  link: (view) => `#/${kind}/${encodeURIComponent(id)}/${view}`,
});

const PAGE = 1000;

export async function listScopes(kind, signal) {
  const rows = [];
  // The API returns at most a page of rows for one call.
  for (let offset = 0; rows.length === offset; offset += PAGE) {
    const args = { p_collection: KINDS[kind].collection };
    rows.push(...(await rpc(`groundwell_list_scopes?offset=${offset}`, args, signal)));
  }
  return rows.map((row) => scopeOf(kind, row));
}
