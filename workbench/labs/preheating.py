"""What a spare kernel does while it waits for its visitor."""

from collections.abc import Iterator
from importlib import import_module


def steps(compiled: bool) -> Iterator[None]:
    """Import the labs and, if the kernels are ``compiled``, load them. Yields after each part."""
    import_module("workbench.labs.home")
    yield
    from workbench.labs import catalogue
    from workbench.labs.kit.assets import plotly_gzipped

    for key in catalogue.LABS:
        catalogue.blueprint(key)
        yield
    plotly_gzipped()
    yield
    if compiled:
        from workbench.labs.warm_up import warm_up_lab

        for key in catalogue.LABS:
            warm_up_lab(key)
            yield
