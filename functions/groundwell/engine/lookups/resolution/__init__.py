"""Finds the definition that a name refers to, from the index alone and at the time of the call.

It follows imports, scopes, inheritance and the types that declarations and constructors state. It
is not a compiler: where those do not settle a name, it says that it does not know.
"""
