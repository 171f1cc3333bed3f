"""Sends what a notebook would show to the supervisor as files: figures, images and HTML."""

import os
import sys

from gate_driver import TYPE_CHECKING, job, link, part

if TYPE_CHECKING:
    from typing import Any

# pyplot warns at twice as many.
MAX_OPEN_FIGURES = 10
RICH_FORMS = ("png", "jpeg", "svg", "html")

values = part("values")
# The figure that pyplot.show() closed last.
shown: "list[Any]" = []


def patch(name: str, module: "Any") -> None:
    """Adjust one of report.ADJUSTED, which has just been imported."""
    if name == "matplotlib.figure":
        patch_figures(module.Figure)
    elif name == "matplotlib.pyplot":
        patch_pyplot(module)
    elif name == "PIL.Image":
        module.Image.show = lambda image, *args, **kwargs: display(image)
    elif name == "plotly.io._renderers":
        module.show = lambda fig, *args, **kwargs: display(as_plotly(fig))
    elif name == "IPython.display":
        module.display = display


def as_plotly(figure: object) -> object:
    import plotly.graph_objs

    return figure if is_plotly(figure) else plotly.graph_objs.Figure(figure)


def display(*things: object, **options: object) -> None:
    for thing in things:
        # A model cannot read HTML that is in a file, and a table's text is what it wanted to see.
        if show(thing) in ("", "html") and not is_plotly(thing):
            print(thing if isinstance(thing, str) else repr(thing))


def is_plotly(thing: object) -> bool:
    return bool(values.is_a(thing, "plotly.basedatatypes", "BaseFigure"))


def show(thing: "Any") -> str:
    """Send the richest form of thing. Return the form's name, or nothing if it has none."""
    form, data = richest_form(thing)
    if form:
        data = data if isinstance(data, bytes) else data.encode("utf-8", "backslashreplace")
        link.ask("display", form, str(len(data)), data if len(data) <= job["max_result"] else b"")
    if values.is_a(thing, "matplotlib.figure", "Figure"):
        thing.gate_sent, thing.stale = job["filename"], False
    return form


def richest_form(thing: "Any") -> "tuple[str, Any]":
    if is_plotly(thing):
        return "html", thing.to_html(include_plotlyjs="cdn")
    png = values.as_png(thing)
    if png:
        return "png", png
    for form in RICH_FORMS:
        # Asking the class leaves out classes themselves, and objects that claim every attribute.
        data = getattr(thing, f"_repr_{form}_")() if hasattr(type(thing), f"_repr_{form}_") else None
        data = data[0] if isinstance(data, tuple) else data  # the rest is metadata
        if data and isinstance(data, (str, bytes)):
            return form, data
    return "", None


def show_value(value: object) -> None:
    if not values.is_a(value, "matplotlib.figure", "Figure") or is_new(value, in_step=True):
        attempt(value, "the value")


def attempt(thing: object, name: str) -> None:
    try:
        show(thing)
    except Exception as error:
        link.ask("note", f"{name} could not be drawn: {part('report').summary(error)}")


def patch_figures(kind: "Any") -> None:
    from functools import wraps

    save = kind.savefig

    @wraps(save)  # pyplot insists on its name
    def savefig(figure: "Any", fname: object, *args: object, **kwargs: object) -> None:
        was_stale = figure.stale
        save(figure, fname, *args, **kwargs)
        earlier = "" if was_stale else getattr(figure, "gate_sent", "")
        figure.gate_sent, figure.stale = job["filename"] if comes_back(fname) else earlier, False

    def show_figure(figure: "Any", *args: object, **kwargs: object) -> None:
        if is_new(figure, in_step=True):
            show(figure)

    kind.savefig, kind.show = savefig, show_figure


def comes_back(fname: object) -> bool:
    """Say whether a figure that was saved as fname is among the run's files as an image."""
    path = os.path.realpath(fname) if isinstance(fname, (str, os.PathLike)) else ""
    return path.startswith(job["workspace"] + "/") and path.lower().endswith(".png")


def is_new(figure: "Any", in_step: bool = False) -> bool:
    """Say whether the figure has something on it and has not come back as it is, ever or in this step."""
    sent_by = getattr(figure, "gate_sent", "")
    has_come = sent_by == job["filename"] if in_step else bool(sent_by)
    return len(figure.get_children()) > 1 and (figure.stale or not has_come)


def patch_pyplot(pyplot: "Any") -> None:
    """Make show() hand over the open figures and close them, as a notebook does."""
    save = pyplot.savefig

    def show_all(*args: object, **kwargs: object) -> None:
        shown[:] = [pyplot.gcf()] if pyplot.get_fignums() else shown
        send_figures(keep=0)

    def savefig(*args: object, **kwargs: object) -> object:
        # After show(), pyplot would save an empty figure.
        return (shown[0].savefig if shown and not pyplot.get_fignums() else save)(*args, **kwargs)

    pyplot.show, pyplot.savefig = show_all, savefig


def send_figures(keep: int = MAX_OPEN_FIGURES) -> None:
    """Send pyplot's figures that have changed, and close all but the few that were used last."""
    managers = sys.modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
    for manager in sorted(managers, key=lambda manager: manager.num):
        figure = manager.canvas.figure
        if is_new(figure):
            attempt(figure, f"figure {manager.num}")
            figure.gate_sent, figure.stale = job["filename"], False  # one that failed would fail again
    for manager in managers[: max(len(managers) - keep, 0)]:
        sys.modules["matplotlib.pyplot"].close(manager.canvas.figure)
