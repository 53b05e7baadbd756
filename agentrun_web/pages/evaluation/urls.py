from django.urls import include, path

from agentrun_web.pages.evaluation import backtests, cases, thresholds

_TABS = [
    path("backtest/", backtests.latest, name="backtest"),
    path("backtest/<slug:backtest_id>/", backtests.result, name="backtest-result"),
    path("backtest/<slug:backtest_id>/<slug:run_id>/", backtests.one_run, name="backtest-run"),
    path("thresholds/", thresholds.tune, name="thresholds"),
    path("thresholds/use/", thresholds.use, name="threshold-use"),
    path("thresholds/spot-checks/", thresholds.plan, name="spot-checks"),
    path("cases/", cases.case_list, name="cases"),
    path("cases/<int:case_id>/", cases.one_case, name="case"),
    path("cases/download/<slug:what>/", cases.download, name="cases-download"),
]

urlpatterns = [
    path("workflows/<slug:slug>/", include(_TABS)),
    path("runs/<slug:run_id>/save-as-case/", cases.save_run, name="run-save-case"),
]
