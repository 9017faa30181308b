import { jsonSchema, tool, type Tool } from "ai";
import type { Groundwell } from "../client.js";
import type { Freshness, Hit, SearchRequest } from "../types.js";

type Passage = Pick<Hit, "path" | "heading" | "date" | "text" | "source" | "sourceId" | "row">;
type SearchTool = Tool<{ query: string }, { passages: Passage[]; freshness: Freshness }>;

export interface Search extends Omit<SearchRequest, "query"> {
  /** Tells the model what this tool finds, such as "Search the help articles." */
  description: string;
}

/**
 * A tool for each named search, for your own `streamText` or `generateText`. The model chooses
 * only the query, so it cannot widen the scope or the filter.
 */
export function searchTools<Name extends string>(
  groundwell: Groundwell,
  searches: Record<Name, Search>,
): Record<Name, SearchTool> {
  const tools = Object.entries<Search>(searches).map(([name, search]) => [
    name,
    searchTool(groundwell, search),
  ]);
  return Object.fromEntries(tools);
}

function searchTool(groundwell: Groundwell, { description, ...fields }: Search): SearchTool {
  return tool({
    description,
    inputSchema: jsonSchema<{ query: string }>({
      type: "object",
      properties: { query: { type: "string", description: "A question, some words or a name." } },
      required: ["query"],
      additionalProperties: false,
    }),
    async execute({ query }, { abortSignal: signal }) {
      const { hits, freshness } = await groundwell.search(
        { limit: 5, ...fields, query },
        { signal },
      );
      return { passages: hits.map(forModel), freshness };
    },
  });
}

/** Keep only the fields that are useful to a model. Offsets and scores would waste tokens. */
function forModel({ path, heading, date, text, source, sourceId, row }: Hit): Passage {
  return { path, heading, date, text, source, sourceId, row };
}
