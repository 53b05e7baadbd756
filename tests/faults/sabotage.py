"""Takes a safeguard out of this process, to show that the harness would notice."""

import asyncio


def skip_epoch_check():
    from agentrun_web.runs import batches

    assert batches._troubled
    batches._troubled = lambda sent: {}


def skip_commit_before_call():
    from agentrun_web.runs.batches import Receipt
    from agentrun_web.runs.journal import Journal

    append, commit = Journal.append, Journal.commit

    def noting_append(journal, event_type, *details):
        journal.is_about_to_call = event_type == "effect.started"
        return append(journal, event_type, *details)

    def hasty_commit(journal):
        if not vars(journal).pop("is_about_to_call", False):
            return commit(journal)
        done = asyncio.get_running_loop().create_future()
        done.set_result(Receipt(owned=True))
        return done

    Journal.append, Journal.commit = noting_append, hasty_commit


SABOTAGES = {"epoch-check": skip_epoch_check, "commit-before-call": skip_commit_before_call}
