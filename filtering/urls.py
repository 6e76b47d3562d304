"""The addresses of filtering's own pages."""

from django.urls import include, path

from filtering.views import audit, screening

app_name = "filtering"

study_patterns = [
    path("design/criteria/", screening.criteria_page, name="criteria"),
    path("design/criteria/<number:number>/", screening.reword, name="reword"),
    path("design/items/", screening.items_page, name="items"),
    path("design/items/new/", screening.edit_item, name="new-item"),
    path("items/<number:number>/", screening.item_page, name="item"),
    path("items/<number:number>/edit/", screening.edit_item, name="edit-item"),
    path("items/<number:number>/override/", screening.override, name="override"),
    path("review/", screening.review, name="review"),
    path("audit/", audit.confirm, name="confirm"),
    path("audit/judge/", audit.judge, name="judge"),
    path("images/<token:name>.jpg", screening.image, name="image"),
]
urlpatterns = [
    path("studies/<slug:slug>/", include(study_patterns)),
    path(
        "take/<slug:scope>/<token:name>.jpg", screening.participant_image, name="participant-image"
    ),
]
