// Searches a project, streams an answer and calls an RPC, all as one signed-in user.

import { createClient } from "@supabase/supabase-js";
import { type AgentReply, ask, call, GroundwellError, routeFunctions } from "./groundwell.js";

const { API_URL, ANON_KEY, TOKEN, PROJECT_ID: projectId, FUNCTION_URLS = "{}" } = process.env;
const question = process.argv[2];
if (!API_URL || !ANON_KEY || !TOKEN || !projectId || !question) {
  throw new Error("Set API_URL, ANON_KEY, TOKEN and PROJECT_ID, and give a question.");
}

const supabase = createClient(API_URL, ANON_KEY, {
  // An app that signs in with supabase.auth leaves this out.
  accessToken: async () => TOKEN,
  global: { fetch: routeFunctions(JSON.parse(FUNCTION_URLS)) },
});

const { data: chunks } = await supabase
  .rpc("match_hybrid", { p_collection: "code", p_scope: projectId, p_query: question })
  .throwOnError();
console.log(`match_hybrid: ${chunks[0]?.path ?? "nothing"}`);

const { hits } = await call(supabase, "/assemble-context/search", { projectId, query: question });
console.log(`search: ${hits[0]?.path ?? "nothing"}`);

try {
  let history: AgentReply["history"] = [];
  for await (const event of ask(supabase, { projectId, prompt: question })) {
    if (event.type === "tool") console.log(`${event.name}: ${event.status}`);
    if (event.type === "text") process.stdout.write(event.text);
    if (event.type === "done") {
      history = event.reply.history;
      console.log(event.reply.notice ?? "");
      for (const { number, path, startLine } of event.reply.citations) {
        console.log(`[${number}] ${path}:${startLine}`);
      }
    }
  }
  const more = await call(supabase, "/agent-handler", {
    projectId,
    history,
    prompt: "Tell me more.",
  });
  console.log(more.answer ?? more.notice);
} catch (error) {
  if (!(error instanceof GroundwellError)) throw error;
  console.log(`${error.code}: ${error.message}`);
  process.exitCode = 1;
}
