"""Which types implement or extend a type, and which methods override a method."""

import re

from groundwell.engine.lookups.resolution.expressions import receiver_of
from groundwell.engine.lookups.resolution.files import Symbol
from groundwell.engine.lookups.resolution.resolver import Resolver
from groundwell.engine.lookups.resolution.uses import Site, Use


def implementations(resolver: Resolver, base: Symbol) -> list[Symbol]:
    """A type's direct subtypes, or the methods that override a method at any depth."""
    codebase = resolver.codebase
    if base.entity_type == "method":
        return [each for each in codebase.symbols(base.name) if overrides(resolver, each, base)]
    if base.entity_type != "class":
        return []
    found = []
    for file in codebase.files(list(codebase.lines_holding(base.name))):
        names = file.spellings(base.name)
        for symbol in file.definitions:
            bases = " ".join(symbol.written_bases()) if symbol.entity_type == "class" else ""
            if symbol.trait == base.name:
                if _is(resolver.type_named(file, symbol.offset, symbol.trait), base):
                    found.append(resolver.owner(symbol))
            elif any(name in bases for name in names):
                found += [symbol for each in resolver.bases(symbol) if _is(each, base)]
    for method in _go_interface_methods(base)[:1]:
        found += map(resolver.owner, implementations(resolver, method))
    return list(dict.fromkeys(filter(None, found)))


def overrides(resolver: Resolver, method: Symbol, base: Symbol) -> bool:
    if {method.entity_type, base.entity_type} != {"method"} or method.key == base.key:
        return False
    if method.name != base.name or method.is_constructor:
        return False
    kind, base_kind = resolver.owner(method), resolver.owner(base)
    if kind is None or base_kind is None:
        return False
    if required := _go_interface_methods(base_kind):
        # For a Go interface, check that the type has all its methods, which is how Go implements
        # one.
        is_concrete = kind.file.language.name == "go" and kind.kind != "interface"
        return is_concrete and all(resolver.member(kind, each.name) for each in required)
    if method.trait:
        return _is(resolver.type_named(method.file, method.offset, method.trait), base_kind)
    return any(_is(each, base_kind) for each in resolver.ancestors(kind))


def may_dispatch(resolver: Resolver, site: Site, base: Symbol, method: Symbol) -> bool:
    """Whether a call that names `base` can run its override `method`.

    It cannot through `super`, nor on a type that the override's own type does not extend.
    """
    if not overrides(resolver, method, base):
        return False
    file, offset, _ = site
    steps = receiver_of(file.code, offset, file.dialect)
    if len(steps) == 1 and steps[0].name in file.dialect.inherited:
        return False
    receiver, kind = resolver.receiver_type(file, offset, steps), resolver.owner(method)
    if not isinstance(receiver, Symbol) or kind is None:
        return True
    return any(_is(each, receiver) for each in (resolver.owner(base), *resolver.ancestors(kind)))


def may_stand_for(resolver: Resolver, use: Use, target: Symbol) -> bool:
    """Whether a use that resolves to something else could still mean `target` at run time."""
    found, kind = use.meaning, resolver.owner(target)
    is_member = kind is not None and kind.entity_type == "class"
    if not isinstance(found, Symbol):
        # The use resolves outside the project. It can still mean the target if the target's type
        # extends an outside type, or if an outside object, such as Django's `settings`, holds the
        # target.
        if not (use.receiver and (target.parent or target.entity_type == "variable")):
            return False
        last, (file, offset, _) = use.receiver[-1], use.site
        is_variable = isinstance(resolver.resolve(file, offset, use.receiver), Symbol)
        if last.name[0].isupper() and not (is_variable or last.is_called):
            return False  # The outside type itself is named, as in `Vec::new`.
        family = [kind, *resolver.ancestors(kind)] if kind and is_member else []
        has_unknown_base = any(len(resolver.bases(k)) < len(k.written_bases()) for k in family)
        return has_unknown_base or not family or target.file.language.name == "go"
    if not target.parent or (holder := resolver.owner(found)) is None:
        return False
    if kind and is_member and _may_inherit(resolver, kind, holder, use):
        return True
    if target.file.language.is_type_first:
        # In Java and similar languages, keep two doubtful cases: a method of an anonymous class,
        # which may implement any type, and an overload, which cannot be told from an override.
        return (target.is_callable and not is_member) or overrides(resolver, found, target)
    # Keep a call through an interface or protocol, since a type can satisfy one without naming it.
    return holder.kind in ("interface", "type") or "Protocol" in "".join(holder.bases)


def _may_inherit(resolver: Resolver, kind: Symbol, holder: Symbol, use: Use) -> bool:
    """Whether `kind` might inherit from `holder` through a mixin or an unresolved base."""
    if holder.kind in ("module", "trait") and kind.file.language.name in ("ruby", "php"):
        # Any class may include this mixin, so a call on `self` inside it may reach that class's
        # methods.
        return all(step.name in use.site.file.dialect.own for step in use.receiver)
    named = re.compile(rf"\b{re.escape(holder.name)}\b")
    return any(
        named.search(base) and not resolver.type_named(each.file, each.offset, base)
        for each in (kind, *resolver.ancestors(kind))
        for base in each.written_bases()
    )


def _is(found: object, symbol: Symbol) -> bool:
    return isinstance(found, Symbol) and found.key == symbol.key


def _go_interface_methods(kind: Symbol) -> list[Symbol]:
    if (kind.file.language.name, kind.kind) != ("go", "interface"):
        return []
    return [each for each in kind.file.definitions if each.parent == kind.local_name]
