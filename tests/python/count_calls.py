"""A plug-in for pytest that prints how often each of the backend's functions answered a call."""

import functools
import json
from collections import Counter

import barge_networkx
from barge_networkx import backend

answers = Counter()


def counted(function):
    @functools.wraps(function)
    def call(*arguments, **keywords):
        answers[function.__name__] += 1
        try:
            return function(*arguments, **keywords)
        except NotImplementedError:
            answers[function.__name__] -= 1
            raise

    return call


for name in barge_networkx.FUNCTIONS:
    setattr(backend, name, counted(getattr(backend, name)))


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"answers: {json.dumps(answers)}")
