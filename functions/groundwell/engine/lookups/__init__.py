"""Look-ups that go to one document or name: source, summary, references and why."""
