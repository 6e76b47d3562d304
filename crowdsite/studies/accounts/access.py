"""Who may see and do what."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, Value, When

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
