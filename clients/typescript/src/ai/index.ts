// For the Vercel AI SDK. Only this subpath imports the `ai` package.

export {
  citationsOf,
  type GroundwellMessage,
  type GroundwellMetadata,
  isFinished,
} from "./messages.js";
export { searchTools } from "./tools.js";
export { type ChatRequest, GroundwellTransport } from "./transport.js";
