"""The researcher's pages on terms."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.log.ledger import changing_design
from crowdsite.studies.models import Role, Study
from crowdsite.studies.views.researcher.actions import back, chosen, reporting
from crowdsite.studies.views.researcher.guards import unchanged
from crowdsite.studies.views.researcher.listing import matching, page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from mining.analysis import keys
from mining.asking import sentences
from mining.design import contents, moderation, term_log
from mining.design.fields import TermField
from mining.inputs import vocabulary_of
from mining.models import ListedRule, Term
from mining.results import pages

RECENT_DECISIONS = 15
SIMPLE_DECISIONS = {"approve": moderation.approve, "reject": moderation.reject}


class RewordForm(forms.Form):
    text = TermField(max_length=MAX_TERM)


@study_view(kind="mining")
def terms(request: HttpRequest, study: Study) -> HttpResponse:
    term_form = contents.TermForm(request.POST if "text" in request.POST else None)
    rule_form = contents.RuleForm(request.POST if "if" in request.POST else None)
    for form in (form for form in (term_form, rule_form) if form.is_valid()):
        try:
            if form is term_form:
                contents.add_term(study, contents.Listing(**form.cleaned_data), name_of(request))
            else:
                with changing_design(study):
                    sides = (form.cleaned_data["if"], form.cleaned_data["then"])
                    contents.add_rule(study, *sides, by=name_of(request))
            return redirect(request.path)
        except BadInput as error:
            form.add_error(None, str(error))
    search, words, texts = search_of(request), words_of(study), vocabulary_of(study).current_texts()
    approved = study.terms.filter(status=Term.Status.APPROVED, folded__contains=folded(search))
    given = study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN)
    context = {
        "study": study,
        "search": search,
        "page": page_of(request, approved.order_by("folded").prefetch_related("synonyms")),
        "roles": Term.Role.choices,
        "given": [
            (each, sentences.rule_parts(words, texts, keys.decode(each.key))) for each in given
        ],
        "term_form": term_form,
        "rule_form": rule_form,
    }
    return render(request, "mining/terms.html", context)


@study_view(see=Role.EDITOR, kind="mining")
def queue(request: HttpRequest, study: Study) -> HttpResponse:
    search = search_of(request)
    page = page_of(request, moderation.queue(study).filter(folded__contains=folded(search)))
    decided = term_log.standing(study).filter(matching(search, "text"))
    context = {
        "study": study,
        "search": search,
        "page": page,
        "waiting": pages.suggested(study, page),
        "approved": study.terms.filter(status=Term.Status.APPROVED).order_by("folded"),
        "decided": decided.defer("value").reverse()[:RECENT_DECISIONS],
    }
    return render(request, "mining/queue.html", context)


@study_view(kind="mining")
@require_POST
def moderate(request: HttpRequest, study: Study) -> HttpResponse:
    by, action = name_of(request), request.POST.get("action", "")
    if action == "drop_rule":
        given = study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN)
        contents.drop_rule(chosen(request, given, "rule"), by)
        return redirect("mining:terms", study.slug)
    term, simple = chosen(request, study.terms.all(), "term"), SIMPLE_DECISIONS.get(action)
    with reporting(request), unchanged(request, study, term):
        if simple:
            simple(term, by)
        elif action == "remove":
            with redrafting(study):
                contents.remove_term(term)
        elif action == "role" and request.POST.get("role") in Term.Role.values:
            moderation.set_role(term, request.POST["role"], by)
        elif (form := RewordForm(request.POST)).is_valid():
            moderation.count_as(term, form.cleaned_data["text"], by)
        else:
            raise BadInput(f"Give a wording of 1 to {MAX_TERM} characters.")
    return back(request, reverse("mining:queue", args=[study.slug]))
