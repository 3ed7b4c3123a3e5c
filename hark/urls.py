from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("hark.api.urls")),
    path("accounts/", include("allauth.urls")),
    path("", include("hark.web.urls")),
]
