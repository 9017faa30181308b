"""Chat, embeddings and reranking against a real OpenAI-compatible server: llama.cpp."""
