from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac


class Role(models.TextChoices):
    ADMIN = "admin"
    AUTHOR = "author"
    REVIEWER = "reviewer"
    AUDITOR = "auditor"


class User(AbstractBaseUser):
    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    email = models.EmailField(blank=True)
    roles = models.JSONField(default=list, blank=True)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    sign_in_epoch = models.PositiveIntegerField(default=0)
    """Raising it ends all of the user's sessions."""

    limited_by: "Token | None" = None
    """The token of this request, if it may only start some workflows and read those runs."""

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = "username"

    @property
    def limited_token_id(self) -> int | None:
        return self.limited_by.pk if self.limited_by else None

    def get_session_auth_hash(self) -> str:
        state = f"{self.password} {self.sign_in_epoch}"
        return salted_hmac("session", state, algorithm="sha256").hexdigest()


class Token(models.Model):
    """Only a digest is stored, so a copy of the database signs nobody in."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    only_workflows = models.JSONField(default=list)
    """Their ids. With none, the token has all its user's rights."""

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Invitation(models.Model):
    """A link that makes one user. The row goes when the link is used."""

    digest = models.CharField(max_length=64, unique=True)
    roles = models.JSONField()
    email = models.EmailField(blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    """Nobody, for the link that makes the first admin."""
    expires_at = models.DateTimeField()

    @property
    def expired(self) -> bool:
        return self.expires_at <= timezone.now()


class PasswordReset(models.Model):
    """A link with which one user chooses a new password. The row goes when it is used."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
