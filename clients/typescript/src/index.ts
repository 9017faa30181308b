export { Groundwell } from "./client.js";
export { GroundwellError } from "./errors.js";
export { markRanges, type Segment, sliceCodePoints } from "./offsets.js";
export type { Facet, RowHit, RowsReply, RowsRequest, Where } from "./rows.js";
export type * from "./types.js";
