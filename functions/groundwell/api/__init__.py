"""The public requests and replies, shared by the functions, the client and the tools."""
