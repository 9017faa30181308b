"""What Supabase serves under its API URL: PostgREST's RPCs, and Storage's objects."""
