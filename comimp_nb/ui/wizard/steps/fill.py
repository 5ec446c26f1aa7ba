"""Step 4: the imputer and any reduction."""

from argparse import ArgumentTypeError

from comimp_nb.errors import ComImpError
from comimp_nb.impute import make_imputer
from comimp_nb.ui.parser import IMPUTERS, share_or_count
from comimp_nb.ui.wizard import kit
from comimp_nb.ui.wizard.desk import Desk, plotted
from comimp_nb.ui.wizard.screen import Node
from comimp_nb.ui.wizard.state import State

TITLE = "Choose how to fill the gaps"
HINT = "The defaults suit most tables."

_REDUCTIONS = {
    None: "Keep them all",
    "pca": "Principal components",
    "select": "The most informative",
}
_SHARE = 0.95
_LONG_MINUTES = 2


def draw(desk: Desk) -> list[kit.Child]:
    imputers = {name: f"{name}: {purpose}" for name, purpose in IMPUTERS.items()}

    def choose(name: str) -> None:
        desk.become(desk.state.filling(imputer=name))

    current = desk.state.recipe.imputer
    return [
        kit.box(
            "ci-halves",
            kit.card(
                kit.title("Imputer"),
                kit.choice("Imputer", imputers, current, choose, "ci-unlabelled", radio=True),
                _wait(desk.state),
            ),
            _options(desk),
        ),
        _comparison(desk),
    ]


def _wait(state: State) -> Node | None:
    """Announce a long run. The library's own warning, raised in a job, would never be seen."""
    name = state.recipe.imputer
    if name not in IMPUTERS or state.recipe.reduce is not None:
        return None
    minutes = make_imputer(name).seconds(*state.lined.size) / 60
    words = f"{name} may take about {minutes:,.0f} minutes on this table."
    return kit.text(words, "ci-caution-line") if minutes >= _LONG_MINUTES else None


def _options(desk: Desk) -> Node:
    recipe = desk.state.recipe

    def reduce_by(method: str | None) -> None:
        amount = None if method is None else recipe.reduce or _SHARE
        desk.become(desk.state.filling(reduce=amount, reduce_method=method or "pca"))

    def keep(typed: str) -> None:
        try:
            desk.become(desk.state.filling(reduce=share_or_count(typed.strip())))
        except ArgumentTypeError as error:
            raise ComImpError(f"{error}.") from None

    def seed(typed: str) -> None:
        desk.become(desk.state.filling(seed=kit.number(typed)))

    method = None if recipe.reduce is None else recipe.reduce_method
    amount = kit.entry(
        "Share of variance, or count", kit.typed(recipe.reduce), desk.at("fill", keep)
    )
    return kit.card(
        kit.title("Options"),
        kit.choice("Columns that only some sources have", _REDUCTIONS, method, reduce_by),
        amount if method else kit.text("Reducing them helps when there are hundreds.", "ci-muted"),
        kit.entry("Random seed", str(recipe.seed), desk.at("fill", seed)),
        desk.notice("fill"),
    )


def _comparison(desk: Desk) -> Node:
    state = desk.state
    comparison = state.comparison
    if comparison is None:
        start = desk.at("compare", lambda: desk.compute("Comparing imputers", _compared))
        action = kit.button("Compare imputers", start, "ci-accent", state.ready and not desk.busy)
        hint = "Hide known cells in this data's own gap patterns, and see which fills them best."
        body = kit.text(
            hint if state.ready or state.stale else "Settle the values first.", "ci-muted"
        )
    else:
        best = comparison.table.index[0]
        use = kit.button(
            f"Use {best}",
            lambda: desk.become(desk.state.filling(imputer=best)),
            "ci-accent",
            best != state.recipe.imputer,
        )
        action, body = use, kit.html("comparison", comparison, plotted(comparison))
    return kit.box(
        "ci-panel ci-stack",
        kit.row(kit.title("Which is best here?"), action),
        body,
        desk.notice("compare"),
    )


def _compared(state: State) -> State:
    state = state.compared()
    plotted(state.comparison)
    return state
