import { type Groundwell, type Hit, markRanges } from "groundwell";
import { useEffect, useState } from "react";

const AS_YOU_TYPE = { prefix: true, mode: "keyword", groupBy: "row", highlight: true } as const;

export function Search({ groundwell }: { groundwell: Groundwell }) {
  const [query, setQuery] = useState("");
  const [hits, setHits] = useState<Hit[]>();
  const [error, setError] = useState<Error>();

  useEffect(() => {
    setError(undefined);
    if (!query.trim()) return setHits(undefined);
    // Each keystroke aborts the search before it, so a slow reply cannot replace a newer one.
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => {
      groundwell
        .search({ ...AS_YOU_TYPE, query, where: { status: "published" } }, { signal })
        .then((reply) => setHits(reply.hits))
        .catch((failure) => signal.aborted || setError(failure));
    }, 150);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [groundwell, query]);

  return (
    <section>
      <h2>Search</h2>
      <input
        type="search"
        aria-label="Search"
        value={query}
        onChange={(event) => setQuery(event.target.value)}
      />
      {error && <p role="alert">{error.message}</p>}
      {hits?.length === 0 && <p className="note">No results.</p>}
      <ul>
        {hits?.map((hit) => (
          <li key={`${hit.source}/${hit.sourceId}`}>
            <strong>{hit.path}</strong>
            <p>
              {markRanges(hit.text, hit.highlights).map(({ text, marked }, n) =>
                marked ? <mark key={n}>{text}</mark> : text,
              )}
            </p>
          </li>
        ))}
      </ul>
    </section>
  );
}
