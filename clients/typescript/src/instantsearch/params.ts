// Converts Algolia's search parameters to a request for `rows`.

import { GroundwellError } from "../errors.js";
import type { RowsRequest, Where } from "../rows.js";

/** Algolia's filters: the outer list is joined with AND, and each inner list with OR. */
type Filters = string | (string | string[])[];

/** The parameters that are supported, with Algolia's defaults. */
const DEFAULTS = {
  query: "",
  page: 0,
  hitsPerPage: 20,
  facets: [] as string | string[],
  facetFilters: [] as Filters,
  numericFilters: [] as Filters,
  maxValuesPerFacet: 100,
  facetQuery: "",
  maxFacetHits: 10,
  highlightPreTag: "<em>",
  highlightPostTag: "</em>",
  attributesToSnippet: [] as string[],
};
export type Params = typeof DEFAULTS;

/**
 * Parameters that InstantSearch sends to turn a feature off. With these values they are ignored.
 */
const TURNED_OFF: Record<string, unknown> = {
  analytics: false,
  clickAnalytics: false,
  tagFilters: "",
};
/** Names in `attributesToSnippet` that are not columns: a hit's own texts, and "every text". */
const NOT_COLUMNS = ["title", "snippet", "*"];
const OPERATORS = { "<": "lt", "<=": "lte", "=": "eq", "!=": "neq", ">=": "gte", ">": "gt" };

export function invalid(message: string, hint: string) {
  return new GroundwellError({ code: "invalid_request", message, hint });
}

export function readParams(params: object = {}): Params {
  const given = Object.entries(params).filter(
    ([name, value]) => value !== undefined && value !== TURNED_OFF[name],
  );
  const unknown = given.find(([name]) => !Object.hasOwn(DEFAULTS, name));
  if (unknown) {
    throw invalid(
      `Groundwell does not support the search parameter "${unknown[0]}".`,
      "Fixed filters and columns go in the index that you give to createSearchClient. " +
        `The parameters are: ${Object.keys(DEFAULTS).join(", ")}.`,
    );
  }
  return { ...DEFAULTS, ...Object.fromEntries(given) };
}

/** The number of words to show of each column in `attributesToSnippet`. */
export function snippetLengths({ attributesToSnippet }: Params): Map<string, number> {
  return new Map(
    attributesToSnippet.map((attribute) => {
      const [name = "", words = 10] = attribute.split(":");
      return [name, Number(words)];
    }),
  );
}

export function toRequest(index: RowsRequest, params: Params): RowsRequest {
  const snippets = [...snippetLengths(params).keys()].filter((name) => !NOT_COLUMNS.includes(name));
  const conditions = [
    ...(index.where ? [index.where] : []),
    ...groups(params.facetFilters).map(facetCondition),
    ...groups(params.numericFilters).map((group) => ({ or: group.map(numericCondition) })),
  ];
  return {
    ...index,
    query: params.query,
    where: conditions.length ? { and: conditions } : undefined,
    select: params.hitsPerPage ? [...(index.select ?? []), ...snippets] : [],
    limit: params.hitsPerPage,
    offset: params.page * params.hitsPerPage,
    facets: [params.facets].flat(),
    facetLimit: params.maxValuesPerFacet,
  };
}

function groups(filters: Filters): string[][] {
  return [filters]
    .flat()
    .map((group) => [group].flat())
    .filter((group) => group.length);
}

/**
 * Converts a group of facet filters to `where`. `kind:chair` keeps a value, `kind:-chair` excludes
 * it, and `\-` is a literal minus.
 */
function facetCondition(group: string[]): Where {
  const kept = new Map<string, string[]>();
  const others: Where[] = [];
  for (const filter of group) {
    const [, column, minus, escaped] = /^([^:]+):(-?)(.*)$/s.exec(filter) ?? [];
    if (!column || escaped === undefined)
      throw invalid(`"${filter}" is not a facet filter.`, 'Write it as "kind:chair".');
    const value = escaped.replace(/^\\-/, "-");
    if (minus) others.push({ [column]: { neq: value } }, { [column]: null });
    else kept.set(column, [...(kept.get(column) ?? []), value]);
  }
  return {
    or: [...[...kept].map(([column, values]) => ({ [column]: { in: values } })), ...others],
  };
}

function numericCondition(filter: string): Where {
  const [, column, operator, number] = /^(.+?) *([<>!]?=|[<>]) *(-?[\d.e+-]+)$/.exec(filter) ?? [];
  if (!column || !number)
    throw invalid(`"${filter}" is not a numeric filter.`, 'Write it as "price>=10".');
  // A JSON column compares only a number with its numbers. A string keeps a long one's digits.
  const value = number.length <= 15 && Number.isFinite(Number(number)) ? Number(number) : number;
  return { [column]: { [OPERATORS[operator as keyof typeof OPERATORS]]: value } };
}
