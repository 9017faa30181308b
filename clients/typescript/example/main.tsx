import { createClient } from "@supabase/supabase-js";
import { Groundwell } from "groundwell";
import { Fragment, useMemo, useState } from "react";
import { createRoot } from "react-dom/client";
import { Chat } from "./chat.js";
import { Search } from "./search.js";
import "./style.css";

// The embedded stack has no sign-in, so `scripts/example` serves a token for each sample user. An app
// uses its own client, and takes `user` from `supabase.auth.onAuthStateChange`.
const project: { url: string; key: string; tokens: Record<string, string> } = await (
  await fetch("project.json")
).json();
const users = Object.keys(project.tokens);

function App() {
  const [user, setUser] = useState(users[0] ?? "");
  const groundwell = useMemo(() => {
    const accessToken = async () => project.tokens[user] ?? null;
    return new Groundwell(createClient(project.url, project.key, { accessToken }));
  }, [user]);

  return (
    <main>
      <header>
        <h1>
          Furniture <span className="note">A fictional shop</span>
        </h1>
        <select aria-label="User" value={user} onChange={(event) => setUser(event.target.value)}>
          {[...users, "Signed out"].map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </header>
      {/* The key discards one user's results and chat when another signs in. */}
      <Fragment key={user}>
        <Search groundwell={groundwell} />
        <Chat groundwell={groundwell} />
      </Fragment>
    </main>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(<App />);
