"""Lists the fields and properties of a class in its docstring. A comment at the end of a field describes it."""

import griffe


class ListAttributes(griffe.Extension):
    def on_package(self, *, pkg, **_):
        listed = [(cls, list(attributes(cls))) for cls in classes(pkg)]
        for cls, members in listed:
            if members:
                cls.docstring = griffe.Docstring(with_attributes(cls, members), parent=cls, parser="google")
        for _cls, members in listed:
            for member in members:
                member.docstring = None  # Or it would be shown a second time.


def with_attributes(cls, members):
    """The docstring's own `Attributes:` come first, and those that need no description share one sentence."""
    text, _, rows = (cls.docstring.value if cls.docstring else "").partition("\n\nAttributes:")
    new = [member for member in members if f"\n    {member.name}: " not in rows]
    rows += "".join(f"\n    {member.name}: {description(member)}" for member in new if description(member))
    if plain := ", ".join(f"`{member.name}`" for member in new if not description(member)):
        text += f"\n\nIts attributes include {plain}."
    return f"{text}\n\nAttributes:{rows}" if rows else text


def classes(module):
    for member in module.members.values():
        if not member.is_alias and member.is_module:
            yield from classes(member)
        elif not member.is_alias and member.is_class:
            yield member


def attributes(cls):
    """The public fields and properties, and any other attribute that is described."""
    for alias in cls.all_members.values():
        member = alias.final_target if alias.is_alias else alias
        if member.is_attribute and not member.name.startswith("_"):
            assigned = member.value is not None and member.annotation is None
            if description(member) or not assigned:
                yield member


def description(member):
    if member.docstring:
        return " ".join(member.docstring.value.split())
    comment = "" if "property" in member.labels else member.lines[-1].partition("  # ")[2]
    return "" if comment.startswith(("type:", "noqa")) else comment
