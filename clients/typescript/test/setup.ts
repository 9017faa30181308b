// tests/frontend runs these scripts from the packed package, against a real stack.

import { createClient } from "@supabase/supabase-js";
import { argv } from "node:process";

export const given: Record<"url" | "gatewayUrl" | "key" | "token" | "modelUrl", string> =
  JSON.parse(argv[2] ?? "{}");

export const supabase = createClient(given.url, given.key, {
  accessToken: async () => given.token,
});
