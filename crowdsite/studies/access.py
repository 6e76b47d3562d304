"""Who may see and do what. Every researcher's view gets its study from here."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, Value, When
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import never_cache

from crowdsite.studies.models import Membership, Role, Study
from crowdsite.studies.views.guards import Gone, guarded

View = Callable[..., HttpResponseBase]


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


def study_view(
    see: Role = Role.VIEWER, change: Role = Role.EDITOR, kind: str = ""
) -> Callable[[View], View]:
    """Turn a view's `slug` into its `study`. A GET needs the role `see`, and a POST `change`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            study = get_object_or_404(studies_of(user_of(request)), slug=slug)
            if kind and study.kind != kind:
                raise Http404
            # A deleted study's address may have gone to a new one.
            if request.POST.get("study", str(study.pk)) != str(study.pk):
                raise Gone
            require(study, see if request.method in ("GET", "HEAD") else max(see, change))
            return view(request, study, **arguments)

        return never_cache(login_required(guarded(wrapper)))

    return decorate


def require(study: Study, role: Role) -> None:
    if study.role < role:
        raise PermissionDenied(f"This needs the role of {role.label.lower()} in this study.")


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def name_of(request: HttpRequest) -> str:
    return request.user.get_username()
