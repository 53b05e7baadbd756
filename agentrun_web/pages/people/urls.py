from allauth.account import views as allauth
from django.conf import settings
from django.urls import path

from agentrun_web.pages.people import account, channels, entrance, identity, roster

urlpatterns = [
    path("sign-in/", entrance.SignIn.as_view(), name="account_login"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("join/<str:secret>/", entrance.join, name="join"),
    path("new-password/<str:secret>/", entrance.new_password, name="password-reset"),
    path("account/", account.show, name="account"),
    path("account/email/", account.save_email, name="account-email"),
    path("account/password/", account.save_password, name="account-password"),
    path("account/tokens/", account.new_token, name="account-tokens"),
    path("account/tokens/<int:token_id>/revoke/", account.revoke, name="token-revoke"),
    path("people/", roster.people, name="people"),
    path("people/invite/", roster.invite, name="invite"),
    path("people/invitations/<int:invitation_id>/withdraw/", roster.withdraw, name="uninvite"),
    path("people/<int:user_id>/", roster.person, name="person"),
    path("people/<int:user_id>/deactivate/", roster.deactivate, name="person-deactivate"),
    path("people/<int:user_id>/reactivate/", roster.reactivate, name="person-reactivate"),
    path("people/<int:user_id>/password-link/", roster.password_link, name="person-password"),
    path("settings/channels/", channels.channels, name="channels"),
    path("settings/channels/new/email/", channels.new, {"is_email": True}, name="channel-email"),
    path("settings/channels/new/chat/", channels.new, {"is_email": False}, name="channel-chat"),
    path("settings/channels/<int:channel_id>/", channels.edit, name="channel"),
    path("settings/channels/<int:channel_id>/test/", channels.test, name="channel-test"),
    path("settings/channels/<int:channel_id>/remove/", channels.remove, name="channel-remove"),
]

if settings.SINGLE_SIGN_ON:
    urlpatterns += [
        path("sign-in/provider/", identity.sign_in, name="identity-sign-in"),
        path("sign-in/<str:provider_id>/done/", identity.callback, name="openid_connect_callback"),
        path("account/identity/connect/", identity.connect, name="identity-connect"),
        path("account/identity/disconnect/", identity.disconnect, name="identity-disconnect"),
    ]
