"""Starts `agentrun` as a fork of a process that has imported the heavy libraries already.

The harness starts processes by the hundred, and those imports are most of what each one costs.
"""

import multiprocessing
import os
import sys

from tests.faults.sabotage import SABOTAGES
from tests.support.server import Server

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        __name__,
        "agentrun_web.adapters.models.chat_agent",
        "agentrun_web.adapters.tools.http",
        "agentrun_web.interpreter.walk",
        "agentrun_web.language.validation",
        "autobahn.twisted.websocket",
        "django.core.management",
        "django.db.migrations.executor",
        "django.forms",
        "openai.resources.chat",
        "procrastinate",
        "pydantic_ai.models.openai",
        "twisted.web.http",
    ]
)


class ForkingServer(Server):
    without = None
    """A safeguard to take out."""

    def _launch(self, arguments, log):
        process = _Fork(target=_run, args=(arguments, self.environment, log, self.without))
        process.start()
        return process


class _Fork(_forks.Process):
    """With the names that `subprocess.Popen` has."""

    def poll(self):
        return self.exitcode

    def wait(self, timeout=None):
        self.join(timeout)

    def send_signal(self, number):
        os.kill(self.pid, number)


def _run(arguments, environment, log, without):
    import django

    from agentrun_web.cli.main import main

    os.environ.update(environment, DJANGO_SETTINGS_MODULE="agentrun_web.settings")
    with open(log, "a") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    django.setup()
    if without:
        SABOTAGES[without]()
    sys.argv = ["agentrun", *arguments]
    main()
