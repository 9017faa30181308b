// A search client for Algolia's InstantSearch, which turns each request into a call of `rows`.

import type { Groundwell } from "../client.js";
import type { Facet, RowsRequest } from "../rows.js";
import { toHit } from "./hits.js";
import { tagged, textMarks } from "./marks.js";
import { invalid, type Params, readParams, toRequest } from "./params.js";

/**
 * The fixed options behind an index name. The widgets add the query, the page, facets and filters.
 */
export type Index = Omit<
  RowsRequest,
  "query" | "limit" | "offset" | "facets" | "facetLimit" | "facetQuery"
>;

export interface Options {
  /** The `max_offset` of your database, past which Pagination offers no page. */
  maxOffset?: number;
}

interface Request {
  indexName: string;
  params?: object;
  /** Set when the request searches among this facet's values. */
  facet?: string;
}

/**
 * The `searchClient` of `<InstantSearch>`. For SortBy, name one index for each order, as you would
 * name Algolia's replicas. It keeps no cache.
 */
export function createSearchClient(
  groundwell: Groundwell,
  indices: Record<string, Index>,
  { maxOffset = 1000 }: Options = {},
) {
  function read({ indexName, params }: Request): [Params, RowsRequest] {
    const index = Object.hasOwn(indices, indexName) ? indices[indexName] : undefined;
    if (!index) {
      throw invalid(
        `There is no index "${indexName}".`,
        `Give it to createSearchClient, or use one of: ${Object.keys(indices).join(", ")}.`,
      );
    }
    const checked = readParams(params);
    return [checked, toRequest(index, checked)];
  }

  async function searchHits<T>(request: Request) {
    const [params, asked] = read(request);
    const { query, page, hitsPerPage } = params;
    const started = performance.now();
    const reply = await groundwell.rows(asked);
    const facets = Object.entries(reply.facets);
    const reachable = Math.min(reply.total, maxOffset + 1);
    return {
      index: request.indexName,
      query,
      params: "",
      page,
      hitsPerPage,
      hits: reply.hits.map((hit) => toHit(hit, params) as T & { objectID: string }),
      nbHits: reply.total,
      nbPages: hitsPerPage && Math.ceil(reachable / hitsPerPage),
      exhaustiveNbHits: reply.totalIsExact,
      exhaustiveFacetsCount: reply.totalIsExact,
      facets: Object.fromEntries(facets.map(([name, facet]) => [name, counts(facet)])),
      facets_stats: Object.fromEntries(facets.flatMap(([name, facet]) => stats(name, facet))),
      processingTimeMS: Math.round(performance.now() - started),
      freshness: reply.freshness,
    };
  }

  async function searchFacet(request: Request, facet: string) {
    const [params, asked] = read(request);
    const { facetQuery, maxFacetHits } = params;
    const only = { facets: [facet], facetQuery, facetLimit: maxFacetHits };
    const reply = await groundwell.rows({ ...asked, ...only, limit: 0, offset: 0 });
    const facetHits = (reply.facets[facet]?.values ?? []).map((each) => {
      const value = label(each.value);
      const highlighted = tagged(value, textMarks(value, facetQuery), params);
      return { value, highlighted, count: each.count };
    });
    return { facetHits, exhaustiveFacetsCount: reply.totalIsExact };
  }

  async function search<T>(requests: readonly Request[]) {
    const results = requests.map((request) =>
      request.facet ? searchFacet(request, request.facet) : searchHits<T>(request),
    );
    return { results: await Promise.all(results) };
  }

  return { search };
}

function label(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Sums a facet's counts by label, since 38 and "38" in a JSON column share one label. */
function counts({ values }: Facet): Record<string, number> {
  const totals = new Map<string, number>();
  for (const { value, count } of values)
    totals.set(label(value), (totals.get(label(value)) ?? 0) + count);
  return Object.fromEntries(totals);
}

/** Algolia's `facets_stats` entry for a numeric column. Other columns have no sum, and get none. */
function stats(name: string, { min, max, sum }: Facet) {
  if (sum === undefined || sum === null) return [];
  return [[name, { min: Number(min), max: Number(max), sum: Number(sum) }] as const];
}
