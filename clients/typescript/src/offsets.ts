// Groundwell counts offsets in code points, and a JavaScript string in UTF-16 units. The two
// differ after any emoji.

/** The text from `start` to `end`, such as a hit's place in its row's column. */
export function sliceCodePoints(text: string, start: number, end?: number): string {
  return [...text].slice(start, end).join("");
}

export interface Segment {
  text: string;
  marked: boolean;
}

/** The whole text in pieces, with the ranges marked. They must be in order, as `highlights` are. */
export function markRanges(
  text: string,
  ranges?: readonly (readonly number[])[] | null,
): Segment[] {
  const points = [...text];
  const edges = [0, ...(ranges ?? []).flat()];
  return edges
    .map((edge, n) => ({ text: points.slice(edge, edges[n + 1]).join(""), marked: n % 2 === 1 }))
    .filter((segment) => segment.text);
}
