"""Getting an account, the first one or by invitation, and its page."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from crowdsite.studies.accounts import access, teams, tokens
from crowdsite.studies.views.researcher.actions import errors_on, number_in, posted
from crowdsite.studies.views.researcher.permissions import user_of


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    extra_context = {"anyone": User.objects.exists}


class AccountForm(UserCreationForm):  # type: ignore[type-arg]
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.fields["username"].help_text = "Letters, digits and @ . + - _"
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].help_text = ""


class TokenForm(forms.Form):
    name = forms.CharField(label="What it is for", max_length=tokens.MAX_NAME)
    read_only = forms.BooleanField(label="Read-only: it can change nothing", required=False)


@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user, secret = user_of(request), ""
    if "revoke" in request.POST:
        user.api_tokens.filter(pk=number_in(request.POST["revoke"]) or 0).delete()
        messages.success(request, "That token no longer works.")
        return redirect("account")
    form = TokenForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            secret, form = tokens.make(user, **form.cleaned_data), TokenForm()
    context = {"form": form, "secret": secret, "tokens": user.api_tokens.all()}
    return render(request, "accounts/account.html", context)


@never_cache
def first(request: HttpRequest, token: str) -> HttpResponse:
    form = AccountForm(request)
    if not access.is_first_token(token):
        return _used_up(request)
    if not form.is_valid():
        return render(request, "accounts/create.html", {"form": form})
    if not access.create_first(token, form.save(commit=False)):
        return _used_up(request)
    _sign_in(request, form.instance)
    return redirect("home")


@never_cache
def invite(request: HttpRequest, token: str) -> HttpResponse:
    """An invitation is used once: by someone who is signed in, or by a new account."""
    if (link := teams.invitation(token)) is None:
        return _used_up(request)
    form = None if request.user.is_authenticated else AccountForm(request)
    if request.method != "POST" or (form and not form.is_valid()):
        return render(request, "accounts/create.html", {"form": form, "link": link})
    user = form.save(commit=False) if form else user_of(request)
    if not teams.accept(link, user):
        return _used_up(request)
    if form:
        _sign_in(request, user)
    messages.success(request, "You have joined the team.")
    return redirect(link.study)


def _used_up(request: HttpRequest) -> HttpResponse:
    """The first half of a double click uses the link, and the browser hears only the second."""
    if request.method != "POST":
        raise Http404
    messages.error(request, "That link has been used. If that was you just now, it has worked.")
    return redirect("home")


def _sign_in(request: HttpRequest, user: User) -> None:
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
