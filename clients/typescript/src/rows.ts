// The request and reply of the RPC `match_rows`, with names in camel case like the rest.

import type { Freshness } from "./types.js";

/** A condition on columns, such as `{ price: { lt: 100 } }`. */
export type Where = Record<string, unknown>;

export interface RowsRequest {
  /** Empty by default, which lists every row that `where` passes. */
  query?: string;
  scopes?: (string | number)[] | "all";
  /** Tables with their schema, such as `public.items`. By default, all that are watched. */
  sources?: string[];
  where?: Where;
  /** Whether a row needs `all` the words, which is the default, or `any`. */
  match?: "all" | "any";
  /** Whether the last word may be unfinished. True by default. */
  prefix?: boolean;
  typos?: boolean;
  titleOnly?: boolean;
  /** Columns to return as each hit's `row`. */
  select?: string[];
  limit?: number;
  offset?: number;
  /** Ties go by relevance and then by key. Nulls come last. */
  orderBy?: { column: string; descending?: boolean }[];
  /** Columns whose values to count. */
  facets?: string[];
  /** The most values to list for each facet. */
  facetLimit?: number;
  /** Count only the values that contain this text. */
  facetQuery?: string;
}

export interface RowHit<Row = Record<string, unknown>> {
  source: string;
  sourceId: string;
  scope: string | null;
  title: string;
  /** The ranges of `title` that match the query, for `markRanges`. */
  titleHighlights: [number, number][];
  snippet: string;
  /** The ranges of `snippet` that match the query. */
  highlights: [number, number][];
  row: Row;
}

/** One column's counts. Dates, and numbers that JavaScript would round, are given as strings. */
export interface Facet {
  /** The column's values with their counts, the commonest first. */
  values: { value: unknown; count: number }[];
  /** How many other values there are. */
  more: number;
  min?: number | string | null;
  max?: number | string | null;
  sum?: number | string | null;
}

export interface RowsReply<Row = Record<string, unknown>> {
  hits: RowHit<Row>[];
  total: number;
  /** False if `total` and the facets' counts are lower bounds. */
  totalIsExact: boolean;
  facets: Record<string, Facet>;
  freshness: Freshness;
}

export function toArguments({ query = "", ...options }: RowsRequest): object {
  const snakeCase = (name: string) => name.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`);
  return { p_query: query, p_options: renamed(options, snakeCase) };
}

/**
 * Renames a result's keys to camel case, except inside `row` and `facets`, whose keys are the app's
 * columns.
 */
export function fromResult<Row>(result: unknown): RowsReply<Row> {
  const camelCase = (name: string) => name.replace(/_(.)/g, (_, c: string) => c.toUpperCase());
  const page = result as { hits: object[] };
  const hits = page.hits.map((hit) => renamed(hit, camelCase));
  return renamed({ ...page, hits }, camelCase) as RowsReply<Row>;
}

function renamed(object: object, rename: (name: string) => string): object {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [rename(name), value]));
}
