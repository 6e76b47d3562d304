"""The researcher's pages on terms."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.analysis import Plain
from crowdsite.files.lists import folded
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from crowdsite.studies.views.researcher.actions import back, chosen, errors_on, reporting
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from mining.analysis import keys
from mining.analysis.term_states import LABELS
from mining.asking import sentences
from mining.design import contents, hypotheses, listing, moderation
from mining.design.forms import HypothesisForm, TermForm
from mining.inputs import vocabulary_of
from mining.models import ListedRule, Term


@study_view(kind="mining")
def terms(request: HttpRequest, study: Study) -> HttpResponse:
    term_form = TermForm(request.POST if "text" in request.POST else None)
    rule_form = HypothesisForm(request.POST if "if" in request.POST else None)
    for form, add in ((term_form, listing.add_term), (rule_form, hypotheses.add_rule)):
        if form.is_valid():
            with errors_on(form):
                add(study, _bare(study, form.cleaned_data), name_of(request))
                return redirect(request.path)
    search, words, vocabulary = search_of(request), words_of(study), vocabulary_of(study)
    found = Q(folded__contains=folded(search)) | Q(code__iexact=search) | Q(category__iexact=search)
    approved = study.terms.filter(found, status=Term.Status.APPROVED)
    texts = vocabulary.current_texts()
    given = study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN)
    context = {
        "study": study,
        "search": search,
        "page": page_of(request, approved.order_by("folded").prefetch_related("synonyms")),
        "categories": vocabulary.categories(),
        "roles": Term.Role.choices,
        "given": [
            (each, sentences.rule_parts(words, texts, keys.decode(each.key))) for each in given
        ],
        "doubled": contents.doubled_subject(study),
        "term_form": term_form,
        "rule_form": rule_form,
    }
    return render(request, "mining/terms.html", context)


def _bare(study: Study, typed: Plain) -> Plain:
    """People copy "When I" into the box under it. A wording that the study has stays as it is."""

    def term(text: str) -> str:
        is_known = study.terms.filter(folded=folded(text), starting=True).exists()
        return text if is_known else sentences.bare(words_of(study), text)

    if "text" in typed:
        return {**typed, "text": term(typed["text"])}
    return {**typed, **{side: list(map(term, typed[side])) for side in ("if", "then")}}


@study_view(kind="mining")
@require_POST
def moderate(request: HttpRequest, study: Study) -> HttpResponse:
    by, action = name_of(request), request.POST.get("action", "")
    if action in ("drop_rule", "put_to"):
        rule = chosen(request, study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN), "rule")
        with reporting(request):
            if action == "drop_rule":
                hypotheses.drop_rule(rule, by)
            else:
                people = {"people": request.POST.get("people", "")}
                if_unchanged(request, study, rule).apply(hypotheses.put_to, rule, people, by)
        return redirect("mining:terms", study.slug)
    term = chosen(request, study.terms.all(), "term")
    fresh = if_unchanged(request, study, term)
    with reporting(request):
        if action in ("approve", "reject"):
            fresh.apply(moderation.approve if action == "approve" else moderation.reject, term, by)
        elif action == "remove":
            fresh.apply(contents.remove_term, term)
        elif action == "label":
            labels = {name: request.POST.get(name, "") for name in LABELS}
            fresh.apply(moderation.set_labels, term, labels, by)
        elif action == "role":
            fresh.apply(moderation.set_role, term, request.POST.get("role", ""), by)
        else:
            fresh.apply(moderation.count_as, term, request.POST.get("text", ""), by)
    return back(request, reverse("mining:queue", args=[study.slug]))
