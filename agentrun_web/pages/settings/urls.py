from django.urls import include, path

from agentrun_web.pages.settings import articles, budgets, connections, offers, procedures, tools

_OF_A_CONNECTION = [
    path("", connections.connection, name="connection"),
    path("test/", connections.test_connection, name="connection-test"),
    path("remove/", connections.remove, name="connection-remove"),
    path("choose/", offers.choose, name="connection-choose"),
    path("new-tool/", tools.new, name="tool-new"),
    path("articles/", articles.upload, name="articles-upload"),
    path("articles/<int:article_id>/remove/", articles.remove, name="article-remove"),
]

urlpatterns = [
    path("settings/", connections.models, name="settings"),
    path("settings/models/test/", connections.test_model, name="model-test"),
    path("settings/tools/", connections.tools, name="tools"),
    path("settings/tools/<int:tool_id>/", tools.tool, name="tool"),
    path("settings/tools/<int:tool_id>/test/", tools.test, name="tool-test"),
    path("settings/tools/<int:tool_id>/remove/", tools.remove, name="tool-remove"),
    path("settings/connections/new/<str:kind>/", connections.new, name="connection-new"),
    path("settings/connections/<int:connection_id>/", include(_OF_A_CONNECTION)),
    path("settings/procedures/", procedures.procedures, name="procedures"),
    path("settings/budgets/", budgets.budget, name="budgets"),
    path("settings/budgets/<slug:slug>/", budgets.budget, name="budget"),
]
