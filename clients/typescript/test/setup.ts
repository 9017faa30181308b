// tests/frontend runs these scripts from the packed package, against a real stack.

import { createClient } from "@supabase/supabase-js";
import { argv } from "node:process";

type Name = "url" | "gatewayUrl" | "functionsUrl" | "key" | "token" | "modelUrl";
export const given: Record<Name, string> = JSON.parse(argv[2] ?? "{}");

export const supabase = createClient(given.url, given.key, {
  accessToken: async () => given.token,
});
