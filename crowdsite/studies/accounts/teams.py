"""Who works on a study."""

from django.contrib.auth.models import User

from crowdsite.files.errors import BadInput
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.models import Link, Membership, Role, Study


def add_owner(study: Study, user: User) -> None:
    study.memberships.update_or_create(user=user, defaults={"role": Role.OWNER})


def invite(study: Study, inviter: User, role: Role, name: str) -> Link:
    # An administrator who owns it by default must not lose it to the newcomer.
    add_owner(study, inviter)
    return study.links.create(purpose=Link.Purpose.INVITE, role=role, name=name)


def accept(link: Link, user: User) -> bool:
    """False if the invitation has been used meanwhile. It never lowers a role."""
    study, role = link.study, Role(link.role or Role.VIEWER)
    with locked(study):
        if not Link.objects.filter(pk=link.pk).delete()[0]:
            return False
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
