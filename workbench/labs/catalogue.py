"""What the app offers: the labs, by their key in a link, and the notebooks."""

from importlib import import_module

from workbench.labs.kit.blueprint import Blueprint

# Each lab's folder and class. Its module is imported only when that lab is opened.
LABS = {
    "process": ("process", "ProcessLab"),
    "online-ec": ("online_ec", "OnlineECLab"),
    "orthogonal-search": ("orthogonal_search", "SearchLab"),
    "em-race": ("em_race", "RaceLab"),
    "sequences": ("sequences", "SequencesLab"),
    "system": ("system", "SystemLab"),
    "tracking": ("tracking", "TrackingLab"),
    "series": ("series", "SeriesLab"),
    "explore": ("explore", "ExploreLab"),
}

LESSONS = {
    "1-from-hmms-to-ooms.ipynb": "From HMMs to OOMs",
    "2-the-learning-equation.ipynb": "The learning equation, and why P and Q matter",
    "3-orthogonal-search.ipynb": "Orthogonal search",
    "4-learning-online.ipynb": "Learning online, and forgetting",
    "5-the-kalman-smoother.ipynb": "The LDS, the Kalman smoother and the steady state",
    "6-em-and-asos.ipynb": "EM, SS-EM and ASOS: what k_lim buys",
    "7-your-own-data.ipynb": "Your own data",
    "8-your-own-symbols.ipynb": "Your own symbols, and hidden states",
    "9-your-own-widget.ipynb": "A widget of your own",
}

PAPERS = {
    "paper-error-controlling.ipynb": "Zhao and Jaeger (2007): the error controlling algorithm",
    "paper-asos.ipynb": "Martens (2010): learning the LDS with ASOS",
}


def blueprint(key: str) -> Blueprint:
    found: Blueprint = import_module(f"workbench.labs.{LABS[key][0]}.lab").BLUEPRINT
    return found
