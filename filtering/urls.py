"""The addresses of filtering's own pages."""

from django.urls import include, path

from filtering import audit_views, views

app_name = "filtering"

study_patterns = [
    path("design/criteria/", views.criteria_page, name="criteria"),
    path("design/criteria/<number:number>/", views.reword, name="reword"),
    path("design/items/", views.items_page, name="items"),
    path("design/items/new/", views.edit_item, name="new-item"),
    path("items/<number:number>/", views.item_page, name="item"),
    path("items/<number:number>/edit/", views.edit_item, name="edit-item"),
    path("items/<number:number>/override/", views.override, name="override"),
    path("review/", views.review, name="review"),
    path("audit/", audit_views.confirm, name="confirm"),
    path("audit/judge/", audit_views.judge, name="judge"),
    path("images/<token:name>.jpg", views.image, name="image"),
]
urlpatterns = [
    path("studies/<slug:slug>/", include(study_patterns)),
    path("take/<slug:scope>/<token:name>.jpg", views.participant_image, name="participant-image"),
]
