"""The addresses of filtering's own pages."""

from django.urls import include, path

from filtering.views import audit, criteria, duplicates, items, papers, screening, searches

app_name = "filtering"

study_patterns = [
    path("design/criteria/", criteria.criteria_page, name="criteria"),
    path("design/criteria/<number:number>/", criteria.reword, name="reword"),
    path("design/items/", items.items_page, name="items"),
    path("design/items/new/", items.edit_item, name="new-item"),
    path("items/<number:number>/", items.item_page, name="item"),
    path("items/<number:number>/edit/", items.edit_item, name="edit-item"),
    path("items/<number:number>/override/", items.override, name="override"),
    path("items/<number:number>/send/", items.send, name="send"),
    path("read-all/", items.read_all, name="read-all"),
    path("items/<number:number>/record/", duplicates.decide_record, name="record"),
    path("design/searches/", searches.searches_page, name="searches"),
    path("design/searches/<number:number>/", searches.edit_search, name="edit-search"),
    path("design/duplicates/", duplicates.duplicates_page, name="duplicates"),
    path("records/", searches.records_file, name="records-file"),
    path("review/", items.review, name="review"),
    path("audit/", audit.confirm, name="confirm"),
    path("audit/judge/", audit.judge, name="judge"),
    path("screen/", screening.screen, name="screen"),
    path("full-texts/", screening.full_texts, name="full-texts"),
    path("vote/", screening.judge, name="vote"),
    path("conflicts/", screening.conflicts, name="conflicts"),
    path("papers/", papers.papers, name="papers"),
    path("papers/<number:number>/", screening.paper, name="paper"),
    path("prisma/", papers.prisma, name="prisma"),
    path("prisma/<slug:name>.<slug:file_format>", papers.prisma_file, name="prisma-file"),
    path("images/<token:name>.jpg", items.image, name="image"),
]
urlpatterns = [
    path("studies/<slug:slug>/", include(study_patterns)),
    path("take/<slug:scope>/<token:name>.jpg", items.participant_image, name="participant-image"),
]
