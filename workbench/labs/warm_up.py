"""Run every numerical kernel once, so that numba compiles and caches it."""


def warm_up() -> None:
    from workbench.labs import SearchLab

    SearchLab().step()
