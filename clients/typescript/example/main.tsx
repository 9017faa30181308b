import { createClient } from "@supabase/supabase-js";
import { Groundwell } from "groundwell";
import { createRoot } from "react-dom/client";
import { Chat } from "./chat.js";
import { Search } from "./search.js";
import "./style.css";

// The embedded stack has no sign-in, so the link brings a token. An app uses its own client.
const link = new URLSearchParams(location.hash.slice(1));
const supabase = createClient(link.get("url") ?? "", link.get("key") ?? "", {
  accessToken: async () => link.get("token"),
});
const groundwell = new Groundwell(supabase);

createRoot(document.body.appendChild(document.createElement("main"))).render(
  <>
    <Search groundwell={groundwell} />
    <Chat groundwell={groundwell} />
  </>,
);
