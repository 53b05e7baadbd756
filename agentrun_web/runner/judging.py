"""Judgments: by a script, by the judge, or by a person where there is none or it refuses."""

from dataclasses import replace

from agentrun_web.connections.registry import judge_for
from agentrun_web.interpreter.requests import Escalation, JudgeRequest
from agentrun_web.language.codec import JsonObject
from agentrun_web.language.files import files_in, with_files_as
from agentrun_web.language.questions import answers_from_form
from agentrun_web.reviews.cases import judge_case, refusal_case
from agentrun_web.runner.answers import ask_model, record_answer
from agentrun_web.runner.context import RunContext
from agentrun_web.runner.recorder import Request
from agentrun_web.runs.files import attachments_in
from agentrun_web.storage.pool import on_pool

Answers = dict[str, JsonObject]


async def judge(context: RunContext, judging: JudgeRequest) -> Answers:
    request = context.recorder.next_request("judge", judging.place)
    asked = {"kind": judging.kind, "input": judging.state, "questions": judging.questions}
    context.recorder.compare(request, "judge.started", asked)
    while not (answered := request.outcome("judge.answered", "judge.failed")):
        if "review.opened" in request.events:
            decision = await context.waits.decision_on(request)
            given = answers_from_form(judging.questions, decision.answer)
            request.append("judge.answered", {"answers": given, "by": decision.by})
        else:
            await _ask(context, request, judging, asked)
    answers: Answers = answered["answers"]
    return answers


async def _ask(
    context: RunContext, request: Request, judging: JudgeRequest, asked: JsonObject
) -> None:
    await context.recorder.go_live()
    if fixtures := context.script.answering("judge", judging.place):
        request.append("judge.started", asked)
        work = fixtures.run_judge(judging)
        await record_answer(request, "judge.answered", "judge.failed", work, {"scripted": "judge"})
    elif model := await judge_for(judging, context.run.workflow_id):

        async def ask() -> JsonObject:
            return await model.ask(await with_files_as_text(context.run.pk, judging))

        await ask_model(context, request, "judge", asked, model.slot(), ask)
    else:
        request.append("judge.started", asked)
        context.waits.open_review(request, judge_case(judging))


async def with_files_as_text(run_id: str, judging: JudgeRequest) -> JudgeRequest:
    def read() -> JudgeRequest:
        files = attachments_in(run_id, judging.state)
        state = with_files_as(
            judging.state, lambda one: {"name": one["name"], "text": files[one["file"]].text}
        )
        return replace(judging, state=state)

    return await on_pool(read) if any(files_in(judging.state)) else judging


async def replace_refusal(
    context: RunContext, judging: JudgeRequest, answers: Answers, escalation: Escalation
) -> Answers:
    request = context.recorder.next_request("refusal", judging.place)
    if "review.opened" not in request.events:
        await context.recorder.go_live()
        refused = [name for name, answer in answers.items() if answer["type"] == "refusal"]
        context.waits.open_review(request, refusal_case(judging, refused, escalation))
    given = (await context.waits.decision_on(request)).answer
    answered = {name: question for name, question in judging.questions.items() if name in given}
    return answers | answers_from_form(answered, given)
