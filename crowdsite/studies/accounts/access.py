"""Who may see and do what, beginning with the site's first account."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, Value, When
from django.utils.crypto import constant_time_compare, salted_hmac

from crowdsite.studies.models import Membership, Role, Study


def studies_of(user: User) -> QuerySet[Study]:
    """Each with the user's `role`. The site's administrators own what nobody else owns."""
    members = Membership.objects.filter(study=OuterRef("pk"))
    role: Any = Subquery(members.filter(user=user).values("role"))
    if user.is_superuser:
        unowned = ~Exists(members.filter(role=Role.OWNER))
        role = Case(
            When(unowned, then=Value(Role.OWNER.value)),
            default=role,
            output_field=role.output_field,
        )
    studies: QuerySet[Any] = Study.objects.all()
    return studies.annotate(role=role).filter(role__isnull=False)  # type: ignore[no-any-return]


def require(study: Study, role: Role) -> None:
    if study.role < role:
        raise PermissionDenied(f"This needs the role of {role.label.lower()} in this study.")


def first_token() -> str | None:
    """Of the link that creates the first account, until that is used.

    It follows from the secret key, so every process agrees on it.
    """
    return None if User.objects.exists() else salted_hmac("first account", "").hexdigest()


def is_first_token(given: str) -> bool:
    return constant_time_compare(given, expected) if (expected := first_token()) else False


@transaction.atomic
def create_first(given: str, user: User) -> bool:
    """Store the new user as the site's administrator. False if the link has been used meanwhile."""
    if is_first := is_first_token(given):
        user.is_superuser = True
        user.save()
    return is_first
