"""The recipe, and its way to and from a file."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

from comimp_nb import limits
from comimp_nb.atomic import PathLike, atomic_path
from comimp_nb.errors import ComImpError, unknown
from comimp_nb.recipe.reading import ReadOptions
from comimp_nb.recipe.rules import ColumnRule, SourceRule, checked, stated
from comimp_nb.recipe.syntax import comment, dotted, line, parse

FORMAT = 1
# Past this many names the `found` record would bury the decisions, so the file leaves it out.
_MOST_FOUND = 1_000
_SETTINGS = ("target", "imputer", "reduce", "reduce_method", "seed", "disjoint")
_SHAPES = {
    "read": "read.SOURCE.OPTION",
    "source": "source.SOURCE.COLUMN.KEY",
    "column": "column.COLUMN.KEY",
    "found": "found.SOURCE",
}
_TOO_BIG = "Check that this is the recipe and not a table."


@dataclass(frozen=True)
class Recipe:
    """Every decision of a merge. It holds no code and no rows; docs/recipe.md has the format.

    Get one from `suggest`, `Merged.recipe`, `Recipe.load` or `Recipe.from_toml`. Change it with
    `with_lines` and `dataclasses.replace`, which return a new recipe.
    """

    target: str | None = None
    imputer: str = "auto"
    reduce: float | int | None = None
    reduce_method: str = "pca"
    seed: int = 0
    disjoint: bool = False
    reads: Mapping[str, ReadOptions] = field(default_factory=dict)
    sources: Mapping[str, Mapping[str, SourceRule]] = field(default_factory=dict)
    columns: Mapping[str, ColumnRule] = field(default_factory=dict)
    #: The columns that each source had when the recipe was made: a record, not a decision.
    found: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)
    #: Why a key was set, by its path. These are the comments of the file.
    reasons: Mapping[tuple[str, ...], str] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        for key in _SETTINGS:
            value = getattr(self, key)
            if value is not None or key not in ("target", "reduce"):
                object.__setattr__(self, key, checked(key, value, f"`{key}`"))

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, key) for key in _SETTINGS))

    def __str__(self) -> str:
        return self.to_toml()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.to_toml())

    @property
    def matches(self) -> dict[str, dict[str, str]]:
        """Each combined column's own name in each source: {combined: {source: own name}}."""
        matches: dict[str, dict[str, str]] = {}
        for source in {**self.found, **self.sources}:
            rules = self.sources.get(source, {})
            renamed = [own for own, rule in rules.items() if rule.name]
            for own in self.found.get(source, renamed):
                rule = rules.get(own)
                if rule is None or not rule.drop:
                    matches.setdefault((rule and rule.name) or own, {})[source] = own
        dropped = {name for name, rule in self.columns.items() if rule.drop}
        return {name: owners for name, owners in matches.items() if name not in dropped}

    def reading(self, source: str) -> ReadOptions:
        """How to read one source's file."""
        return self.reads.get(source) or ReadOptions()

    def with_lines(self, text: str) -> Self:
        """Lay TOML lines over this recipe. A key that is set in both takes the new value."""
        limits.check("The recipe's size", len(text), limits.RECIPE_BYTES, _TOO_BIG)
        return self.with_keys(keys_of(text))

    def with_keys(
        self,
        keys: Mapping[tuple[str, ...], Any],
        reasons: Mapping[tuple[str, ...], str] | None = None,
    ) -> Self:
        """Set keys by their paths, such as ("column", "age", "role"). None unsets a key."""
        settings: dict[str, Any] = {}
        reads, columns, found = dict(self.reads), dict(self.columns), dict(self.found)
        sources = {source: dict(rules) for source, rules in self.sources.items()}
        for path, value in keys.items():
            match path:
                case ("read", source, _):
                    _set(reads, source, ReadOptions, path, value)
                case ("source", source, own, _):
                    _set(sources.setdefault(source, {}), own, SourceRule, path, value)
                case ("column", name, _):
                    _set(columns, name, ColumnRule, path, value)
                case ("found", source):
                    found[source] = checked("found", value, f"`{dotted(path)}`")
                case (key,) if key in _SETTINGS:
                    settings[key] = value
                case _:
                    raise _misplaced(path)
        kept = {path: reason for path, reason in self.reasons.items() if path not in keys}
        return replace(
            self,
            **settings,
            reads=reads,
            sources={source: rules for source, rules in sources.items() if rules},
            columns=columns,
            found=found,
            reasons={**kept, **(reasons or {})},
        )

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Read a recipe from text. Nothing in it is ever run."""
        return cls().with_lines(text)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a recipe from a file."""
        file = Path(path).expanduser()
        try:
            limits.check("The recipe's size", file.stat().st_size, limits.RECIPE_BYTES, _TOO_BIG)
            return cls.from_toml(file.read_text(encoding="utf-8"))
        except OSError as error:
            raise ComImpError(f"Cannot read the recipe {str(path)!r}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise ComImpError(
                f"The recipe {str(path)!r} is not UTF-8 text. Save it again as UTF-8."
            ) from None
        except ComImpError as error:
            raise ComImpError(f"In {str(path)!r}: {error}") from None

    def save(self, path: PathLike) -> None:
        """Write the recipe as commented TOML."""
        file = Path(path).expanduser()
        if file.suffix.lower() != ".toml" and file.exists():
            # A slip of the hand must not replace a table with its recipe.
            raise ComImpError(f"{str(path)!r} exists and is not a recipe. Save to a .toml file.")
        with atomic_path(file) as temporary:
            temporary.write_text(self.to_toml(), encoding="utf-8")

    def to_toml(self) -> str:
        """The recipe as commented TOML, one key a line."""
        settings = {key: getattr(self, key) for key in _SETTINGS}
        if self.reduce is None and self.reduce_method == "pca":
            del settings["reduce_method"]
        if not self.disjoint:
            del settings["disjoint"]
        lines = [line(["format"], FORMAT)]
        lines += [line([key], value) for key, value in settings.items() if value is not None]
        lines += self._section("How the files are read", ("read",), self.reads)
        for source, rules in self.sources.items():
            lines += self._section(f"The columns of {source}", ("source", source), rules)
        lines += self._section("The combined columns", ("column",), self.columns)
        if 0 < sum(map(len, self.found.values())) <= _MOST_FOUND:
            lines += ["", comment("For the record: the columns that each source had")]
            lines += [line(("found", source), names) for source, names in self.found.items()]
        return "\n".join(lines) + "\n"

    def _section(self, title: str, prefix: tuple[str, ...], rules: Mapping[str, Any]) -> list[str]:
        lines = []
        for name, rule in rules.items():
            for key, value in stated(rule).items():
                path = (*prefix, name, key)
                reason = self.reasons.get(path)
                lines.append(line(path, value) + (f"  {comment(reason)}" if reason else ""))
        return ["", comment(title), *lines] if lines else []


def keys_of(text: str) -> dict[tuple[str, ...], Any]:
    """The keys that TOML lines set, by their paths."""
    document = parse(text)
    version = document.pop("format", FORMAT)
    if type(version) is not int or version < 1:
        raise ComImpError(f"`format` must be {FORMAT}, not {version!r}.")
    if version > FORMAT:
        raise ComImpError(
            f"This recipe is in format {version}, which is newer than the format {FORMAT} that "
            "this comimp-nb reads. Upgrade comimp-nb to use it."
        )
    keys: dict[tuple[str, ...], Any] = {}
    for family, value in document.items():
        keys.update(_leaves((family,), value, _SHAPES.get(family, "").count(".")))
    return keys


def _leaves(path: tuple[str, ...], value: Any, depth: int) -> Iterator[tuple[tuple[str, ...], Any]]:
    if depth and isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves((*path, key), inner, depth - 1)
    else:
        yield path, value


def _set(rules: dict[str, Any], name: str, kind: type, path: tuple[str, ...], value: Any) -> None:
    key, where = path[-1], f"`{dotted(path)}`"
    valid = [known.name for known in fields(kind)]
    if key not in valid:
        dots = ' A name with a dot in it needs "quotes".' if isinstance(value, dict) else ""
        raise ComImpError(f"{where}: {unknown('key', key, valid)}{dots}")
    if value is not None and kind is not ReadOptions:
        value = checked(key, value, where)
    rule = replace(rules.get(name) or kind(), **{key: value})
    if stated(rule):
        rules[name] = rule
    else:
        rules.pop(name, None)


def _misplaced(path: tuple[str, ...]) -> ComImpError:
    if path[0] in _SHAPES:
        return ComImpError(f"`{dotted(path)}` does not have the form {_SHAPES[path[0]]} = value.")
    return unknown("recipe key", path[0], ["format", *_SETTINGS, *_SHAPES])
