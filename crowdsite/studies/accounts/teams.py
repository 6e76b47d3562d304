"""Who works on a study."""

from collections.abc import Iterable
from datetime import timedelta

from django.contrib.auth.models import User
from django.utils import timezone

from crowdsite.files.errors import BadField, BadInput
from crowdsite.files.lists import folded
from crowdsite.studies.log.ledger import locked, log_change, rebuild_after
from crowdsite.studies.models import Link, Membership, Role, Study

INVITATION_LASTS = timedelta(days=14)


def add_owner(study: Study, user: User) -> None:
    study.memberships.update_or_create(user=user, defaults={"role": Role.OWNER})


def invite(study: Study, inviter: User, role: Role, name: str) -> Link:
    # An administrator who owns it by default must not lose it to the newcomer.
    add_owner(study, inviter)
    return study.links.create(purpose=Link.Purpose.INVITE, role=role, name=name)


def invitation(token: str) -> Link | None:
    fresh = Link.objects.filter(created__gt=timezone.now() - INVITATION_LASTS)
    return fresh.filter(purpose=Link.Purpose.INVITE, token=token).first()


def accept(link: Link, user: User) -> bool:
    """False if it has been used meanwhile. It stores a new user, and never lowers a role."""
    study, role = link.study, Role(link.role or Role.VIEWER)
    with locked(study):
        if not Link.objects.filter(pk=link.pk).delete()[0]:
            return False
        if user.pk is None:
            user.save()
        member, new = study.memberships.get_or_create(user=user, defaults={"role": role})
        if new or member.role < role:
            member.role = role
            member.save()
            log_change(study, user.get_username(), f"Joined the team as {role.label.lower()}.")
    return True


def change_role(member: Membership, role: Role | None, by: str) -> None:
    """None removes them."""
    study = member.study
    with locked(study):
        others = study.memberships.filter(role=Role.OWNER).exclude(pk=member.pk)
        if role != Role.OWNER and not others.exists():
            raise BadInput("A study needs an owner. Make someone else one first.")
        if member.role == Role.OWNER and role != Role.OWNER:
            # They have seen the open invitations, and could come back through one.
            study.links.filter(purpose=Link.Purpose.INVITE).delete()
        if role is None:
            member.delete()
            log_change(study, by, f"Removed {member.user} from the team.")
        else:
            member.role = role
            member.save()
            log_change(study, by, f"Made {member.user} {role.label.lower()}.")


def personal_links(study: Study, names: Iterable[str]) -> list[Link]:
    """Each name's link, which is made if there is none yet."""
    wanted: dict[str, str] = {}
    for name in names:
        wanted.setdefault(folded(name), name)
    personal = study.links.filter(purpose=Link.Purpose.PERSONAL)
    with locked(study):
        taken = set(map(folded, personal.values_list("name", flat=True)))
        if new := [name for key, name in wanted.items() if key not in taken]:
            add_personal_links(study, new)
        found = {folded(link.name): link for link in personal}
    return [found[key] for key in wanted]


def add_personal_links(study: Study, names: Iterable[str]) -> None:
    with rebuild_after(study):  # A team's size tells the engine when to stop waiting for votes.
        personal = study.links.filter(purpose=Link.Purpose.PERSONAL)
        taken = set(map(folded, personal.values_list("name", flat=True)))
        for name in names:
            if folded(name) in taken:  # A second link would make a second voter of one person.
                raise BadField("names", f"{name} has a link already, or is listed twice.")
            taken.add(folded(name))
            study.links.create(purpose=Link.Purpose.PERSONAL, name=name)
