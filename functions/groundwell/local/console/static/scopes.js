// Projects, contracts and whole collections.

import { askConsole, rpc } from "./api.js";

// The id of a whole collection in an address. It cannot clash with a key, whose `@` is escaped.
const WHOLE_COLLECTION = "@all";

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
    views: ["search", "rows", "chat", "recipes", "status"],
    command: "groundwell ingest PATH --contract NAME",
  },
};

/** `key` holds the fields that name the scope in a request. */
const scopeOf = (kind, { id, name }) => ({
  ...KINDS[kind],
  kind,
  id,
  name,
  key: { [`${kind}Id`]: id },
  link: (view) => `#/${kind}/${encodeURIComponent(id)}/${view}`,
  exists: async () => Boolean(await findScope(kind, encodeURIComponent(id))),
});

/** Every scope of a collection at once, with its unscoped tables. `scopes` gives their names. */
export function wholeCollection(kind, scopes) {
  const { collection, views } = KINDS[kind];
  const names = new Map(scopes.map(({ id, name }) => [id, name]));
  return {
    ...KINDS[kind],
    kind: "collection",
    id: null,
    name: `All ${collection}`,
    isAll: true,
    key: { scopes: "all", collection },
    views: views.filter((view) => view !== "blueprint"),
    link: (view) => `#/${kind}/${WHOLE_COLLECTION}/${view}`,
    exists: async () => true,
    nameOf: (id) => names.get(id) ?? id,
  };
}

/** `id` is as an address writes it. Undefined if the caller cannot reach such a scope. */
export async function findScope(kind, id) {
  const scopes = await listScopes(kind);
  if (id === WHOLE_COLLECTION) return wholeCollection(kind, scopes);
  return scopes.find((each) => encodeURIComponent(each.id) === id);
}

/** The scope's tables, source types, agents and recipes, and the values of their parameters. */
export const choicesFor = ({ collection, id }, signal) =>
  askConsole("choices", { collection, scope: id }, signal);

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
