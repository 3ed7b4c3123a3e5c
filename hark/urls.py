from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("api/v1/", include("hark.server.api.urls")),
    # An address cannot be verified where there is no mail, so it cannot be changed either.
    path("accounts/email/", RedirectView.as_view(pattern_name="account")),
    path("accounts/", include("allauth.urls")),
    path("", include("hark.server.web.oauth.urls")),
    path("", include("hark.server.web.urls")),
]

handler500 = "hark.server.web.views.instance.server_error"
