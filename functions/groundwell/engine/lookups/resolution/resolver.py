"""Resolves a member chain step by step: a name in its scope, then each member of a value's type."""

import re
from collections.abc import Iterable, Iterator, Sequence

from groundwell.engine.blueprint.paths import folder_of
from groundwell.engine.lookups.resolution.codebase import Codebase
from groundwell.engine.lookups.resolution.declarations import Binding, return_type, type_chain
from groundwell.engine.lookups.resolution.expressions import LITERAL, UNREADABLE, Step, chain_at
from groundwell.engine.lookups.resolution.files import File, Symbol
from groundwell.engine.lookups.resolution.memo import Memo
from groundwell.engine.lookups.resolution.modules import OUTSIDE, Meaning, Module, Modules

_RETURN = re.compile(r"\breturn[ \t]")
_EXTENSION = re.compile(r"\(\s*this\s")
_GENERIC = re.compile(r"[<\[]")
_PROPERTY = re.compile(r"@[\w.]*property$")


class Resolver:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self.modules = Modules(codebase)
        self._values = Memo[Meaning](None)
        self._ancestors = Memo[list[Symbol]]([])

    def resolve(self, file: File, offset: int, steps: Sequence[Step]) -> Meaning:
        """Resolve a member chain to what its last step refers to."""
        meaning, taken = self._first(file, offset, steps)
        is_super = steps[0].name in file.dialect.inherited and isinstance(meaning, Symbol)
        for previous, step in zip(steps[taken - 1 :], steps[taken:], strict=False):
            if is_super and isinstance(meaning, Symbol):
                meaning, is_super = self._first_member(self.ancestors(meaning), step.name), False
            elif isinstance(meaning, Symbol) and (
                nested := meaning.file.symbol(meaning.local_name, step.name)
            ):
                meaning = nested
            elif step.name in file.dialect.transparent and step != steps[-1]:
                meaning = self._value(file, meaning, previous)
            else:
                meaning = self.member(self._value(file, meaning, previous), step.name)
        if meaning is OUTSIDE and len(steps) > 1 and self._is_extension(file, steps[-1].name):
            return None
        return meaning

    def receiver_type(self, file: File, offset: int, steps: Sequence[Step]) -> Meaning:
        """The type on which a method is called. With no steps, that is the enclosing one."""
        if not steps:
            return self._enclosing_type(file.definitions_around(offset))
        return self._value(file, self.resolve(file, offset, steps), steps[-1])

    def member(self, holder: Meaning, name: str) -> Meaning:
        if isinstance(holder, Module):
            return self.modules.member(holder, name)
        if isinstance(holder, Symbol) and holder.entity_type == "class":
            own = self._first_member([holder], name)
            return own or self._first_member(self.ancestors(holder), name)
        return OUTSIDE if holder is OUTSIDE else None

    def owner(self, member: Symbol) -> Symbol | None:
        """The type that a method belongs to, even if the type is defined in another file."""
        outer, _, name = member.parent.rpartition(".")
        found = name and (member.file.symbol(outer, name) or self.modules.lookup(member.file, name))
        return found if isinstance(found, Symbol) else None

    def bases(self, kind: Symbol) -> list[Symbol]:
        found = (self.type_named(kind.file, kind.offset, base) for base in kind.written_bases())
        return [base for base in found if isinstance(base, Symbol) and base is not kind]

    def ancestors(self, kind: Symbol) -> list[Symbol]:
        """A type's bases at any depth, in method resolution order: each before its own bases."""

        def linearise() -> list[Symbol]:
            found = [each for base in self.bases(kind) for each in (base, *self.ancestors(base))]
            return list(dict.fromkeys(reversed(found)))[::-1]

        return self._ancestors.get(kind, linearise)

    def type_named(self, file: File, offset: int, written: str) -> Meaning:
        """Resolve a type annotation.

        Variables are ignored, since one may have the same name as a type.
        """
        if not (steps := type_chain(written)):
            return None
        name, around = steps[0].name, file.definitions_around(offset)
        if name in ("Self", *file.dialect.own):
            return self._enclosing_type(around) if len(steps) == 1 else None
        nested = (file.symbol(scope, name) for symbol in around for scope in symbol.scopes)
        found: Meaning = next((s for s in nested if s and s.entity_type == "class"), None)
        found, taken = found or self.modules.lookup(file, name), 1
        if found is None:
            found, taken = self.modules.qualified(file, [step.name for step in steps])
        for step in steps[taken:]:
            found = self.member(found, step.name)
        if found is OUTSIDE and _GENERIC.search(written) and not file.dialect.has_implicit_this:
            # Treat an outside generic, such as `Annotated[Cart, …]`, as unknown, since it may have
            # the members of the project's type inside it.
            return None
        return None if isinstance(found, Symbol) and found.entity_type != "class" else found

    def _first(self, file: File, offset: int, steps: Sequence[Step]) -> tuple[Meaning, int]:
        """Resolve the start of a chain. Returns its meaning and how many steps that used."""
        name, dialect = steps[0].name, file.dialect
        if steps[0] in (LITERAL, UNREADABLE):
            return (OUTSIDE if steps[0] == LITERAL and not dialect.has_extensions else None), 1
        around = file.definitions_around(offset)
        if name in dialect.own + dialect.inherited and (kind := self._enclosing_type(around)):
            return kind, 1
        found, taken = self._in_scope(file, offset, around, name), 1
        if found is None:
            found, taken = self.modules.qualified(file, [step.name for step in steps])
        # Treat a capitalised name that the project never defines as an outside type. Any other
        # unknown name may be a variable whose declaration was not recognised.
        outer = steps[:-1] if file.language.name == "rust" else steps[:1]
        is_type = (steps[1:] or steps[0].is_called) and any(map(_is_capitalised, outer))
        if found is None and is_type and not self.codebase.paths_defining(name):
            found = OUTSIDE
        if found is OUTSIDE and not steps[0].is_called:
            # Treat the chain as outside up to its first capitalised step, or else for two steps.
            types = (count for count, step in enumerate(steps, 1) if _is_capitalised(step))
            taken = next(types, min(2, len(steps)))
        return found, taken

    def _in_scope(self, file: File, offset: int, around: list[Symbol], name: str) -> Meaning:
        for symbol in around:
            is_class = symbol.entity_type == "class"
            if (symbol is around[0] or not is_class) and (
                nested := file.symbol(symbol.local_name, name)
                or (symbol.field_named(name) if is_class else None)
            ):
                return nested
            if not is_class and (local := file.local_variable(symbol, name, offset)):
                return local
        kind = self._enclosing_type(around) if file.dialect.has_implicit_this else None
        # Look among the enclosing type's members, except for its own name, which would find the
        # constructor.
        if kind and kind.name != name and (member := self.member(kind, name)):
            return member
        for scope in around[-1].scopes[1:] if around else ():
            nested = file.symbol(scope, name)
            if not nested and file.language.has_global_names:
                nested = self.modules.global_named(file, f"{scope}.{name}")
            if nested and nested.entity_type != "method":
                return nested
        return self.modules.lookup(file, name) or file.local_variable(None, name, offset)

    def _is_extension(self, file: File, name: str) -> bool:
        """Whether the project adds a C# method of this name to some type, maybe an outside one."""
        symbols = self.codebase.symbols(name) if file.language.name == "csharp" else ()
        return any(_EXTENSION.search(symbol.signature) for symbol in symbols)

    def _enclosing_type(self, around: list[Symbol]) -> Symbol | None:
        for symbol in around:
            if symbol.entity_type != "function":
                return symbol if symbol.entity_type == "class" else self.owner(symbol)
        return None

    def _first_member(self, kinds: Iterable[Symbol], name: str) -> Symbol | None:
        for kind in kinds:
            if found := kind.file.symbol(kind.local_name, name) or kind.field_named(name):
                return found
            if kind.file.dialect.has_open_types:
                for symbol in self._namesakes(kind.file, name):
                    is_candidate = symbol.parent.rpartition(".")[2] == kind.name
                    if is_candidate and (owner := self.owner(symbol)) and owner.key == kind.key:
                        return symbol
        return None

    def _namesakes(self, file: File, name: str) -> list[Symbol]:
        """The definitions with this name.

        For Go, only those in this folder, where a type's methods must be.
        """
        is_go, folder = file.language.name == "go", folder_of(file.path)
        return self.codebase.symbols(name, lambda path: not is_go or folder_of(path) == folder)

    def _value(self, file: File, meaning: Meaning, step: Step) -> Meaning:
        """The type or module in which to look up the next step: a variable's type or a call's
        result.
        """
        if meaning is OUTSIDE:
            # Only outside types and literals stay outside. An outside function or attribute, such
            # as `request.user`, may return one of the project's types.
            return OUTSIDE if step == LITERAL or _is_capitalised(step) else None
        if not isinstance(meaning, Symbol) or meaning.entity_type == "class":
            return meaning
        if meaning.entity_type == "variable":
            value = _agreed(self._bound(meaning.file, each) for each in meaning.values())
        elif step.is_called or any(map(_PROPERTY.match, meaning.decorators)):
            value = self._values.get(meaning, lambda: _agreed(self._results(meaning)))
        else:
            return None
        if isinstance(value, Symbol) and value.entity_type != "class":
            return None
        return None if value is OUTSIDE and file.dialect.has_extensions else value

    def _bound(self, file: File, binding: Binding) -> Meaning:
        def evaluate() -> Meaning:
            stated = self.type_named(file, binding.offset, binding.type)
            return stated or (self._evaluate(file, binding.offset) if binding.has_value else None)

        return self._values.get((file, binding), evaluate)

    def _results(self, function: Symbol) -> Iterator[Meaning]:
        file = function.file
        if stated := return_type(function.signature, function.name, file.language).strip():
            yield self.type_named(file, function.offset, stated)
            return
        for statement in _RETURN.finditer(file.code, function.offset, function.end_offset):
            if file.definitions_around(statement.start())[0] is function:
                yield self._evaluate(file, statement.end())

    def _evaluate(self, file: File, offset: int) -> Meaning:
        steps = chain_at(file.code, offset, file.dialect)
        while len(steps) > 1 and steps[-1].name in file.dialect.transparent:
            steps.pop()
        if not steps or (len(steps) == 1 and not steps[0].is_called and _is_constant(steps[0])):
            return None
        return self._value(file, self.resolve(file, offset, steps), steps[-1])


def _is_constant(step: Step) -> bool:
    """Whether the step is a null literal, which says nothing about a variable's type."""
    return step.name in ("None", "null", "nil", "undefined")


def _is_capitalised(step: Step) -> bool:
    return step.name[0].isupper()


def _agreed(meanings: Iterable[Meaning]) -> Meaning:
    """The one type that all the known meanings share, or None if they differ."""
    known = set(filter(None, meanings))
    return known.pop() if len(known) == 1 else None
